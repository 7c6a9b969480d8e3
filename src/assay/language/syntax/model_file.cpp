#include "assay/language/syntax/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace assay::language {
namespace {

constexpr auto other_model_types = std::to_array<std::string_view>(
    {"ctmdp", "pta", "pomdp", "popta", "lts", "smg", "csg", "tsg", "stpg", "tptg", "ipomdp"});

class ModelParser {
 public:
  explicit ModelParser(Source source) : tokens_(std::move(source)) {}

  ModelFile parse() {
    while (!tokens_.at(Token::Kind::end)) item();
    if (file_.modules.empty()) tokens_.expected("a module");
    if (!systems_.empty()) file_.system = written_out(std::move(systems_), main_system_);
    mark_rates();
    return std::move(file_);
  }

 private:
  /// The type of the model may come after its modules.
  void mark_rates() {
    for (Module& part : file_.modules) {
      for (Command& command : part.commands) {
        if (command.has_rates && !file_.is_timed) {
          throw InputError(command.action.where, "a command with rates (<>) needs a model of type ma");
        }
        command.has_rates = command.has_rates || (file_.is_timed && file_.is_chain);
      }
    }
  }

  Expr expression() { return ExpressionParser(tokens_).parse(ExpressionParser::Context::model); }

  Expr expression_before(std::string_view closing) {
    Expr parsed = expression();
    tokens_.expect(closing);
    return parsed;
  }

  void item() {
    if (model_type() || accept_declaration(tokens_, ExpressionParser::Context::model, file_.declarations))
      return;
    if (tokens_.accept("module")) {
      file_.modules.push_back(read_module());
    } else if (tokens_.accept("global")) {
      file_.globals.push_back(variable());
    } else if (tokens_.accept("rewards")) {
      file_.rewards.push_back(rewards());
    } else if (tokens_.at("init")) {
      if (file_.initial_states) tokens_.fail("a model can have only one init block");
      tokens_.take();
      file_.initial_states = expression_before("endinit");
    } else if (tokens_.accept("system")) {
      // The block with no name is the model; failing that, the first.
      std::string name = parse_system(tokens_, systems_);
      if (systems_.size() == 1 || name.empty()) main_system_ = std::move(name);
    } else if (tokens_.at("observables") || tokens_.at("observable")) {
      tokens_.fail("observables belong to pomdp models, which are not supported");
    } else {
      tokens_.expected("mdp, dtmc, ctmc, ma, const, formula, label, global, module, rewards, init or system");
    }
  }

  bool model_type() {
    if (tokens_.at("idtmc") || tokens_.at("imdp"))
      tokens_.fail("intervals of probabilities are not supported");
    if (std::ranges::contains(other_model_types, tokens_.peek().text)) {
      tokens_.fail(
          fmt::format("{} models are not supported, only mdp, dtmc, ctmc and ma", tokens_.peek().text));
    }
    const bool is_ctmc = tokens_.at("ctmc") || tokens_.at("stochastic");
    const bool is_chain = is_ctmc || tokens_.at("dtmc") || tokens_.at("probabilistic");
    const bool is_timed = is_ctmc || tokens_.at("ma");
    if (!is_chain && !is_timed && !tokens_.at("mdp") && !tokens_.at("nondeterministic")) return false;
    if (has_type_) tokens_.fail("the type of the model is given twice");
    tokens_.take();
    has_type_ = true;
    file_.is_chain = is_chain;
    file_.is_timed = is_timed;
    return true;
  }

  VariableDeclaration variable() {
    VariableDeclaration variable{tokens_.name("a variable, a command or endmodule")};
    tokens_.expect(":");
    if (tokens_.at("clock")) tokens_.fail("clocks belong to pta models, which are not supported");
    if (tokens_.accept("[")) {
      variable.low = expression_before("..");
      variable.high = expression_before("]");
    } else if (tokens_.accept("bool")) {
      variable.type = Type::boolean;
    } else if (!tokens_.accept("int")) {
      tokens_.expected("a range such as [0..3], bool or int");
    }
    if (tokens_.accept("init")) variable.initial = expression();
    tokens_.expect(";");
    return variable;
  }

  Module read_module() {
    Module read{tokens_.name("a module's name")};
    if (tokens_.accept("=")) {
      read.base = tokens_.name("the name of the module to copy");
      read.renaming = renaming();
      tokens_.expect("endmodule");
      return read;
    }
    while (!tokens_.accept("endmodule")) {
      if (tokens_.at("[") || tokens_.at("<")) {
        read.commands.push_back(command());
      } else {
        read.variables.push_back(variable());
      }
    }
    return read;
  }

  Renaming renaming() {
    Renaming renaming;
    tokens_.expect("[");
    do {
      const Name old_name = tokens_.name("a name to replace");
      tokens_.expect("=");
      if (!renaming.emplace(old_name.text, tokens_.name("a new name")).second) {
        throw InputError(old_name.where, fmt::format("'{}' is renamed twice", old_name.text));
      }
    } while (tokens_.accept(","));
    tokens_.expect("]");
    return renaming;
  }

  Name action() {
    Name action{.where = tokens_.here()};
    tokens_.expect("[");
    if (!tokens_.at("]")) action.text = tokens_.name("an action or ']'").text;
    tokens_.expect("]");
    return action;
  }

  Name no_action() {
    const Name action{.where = tokens_.here()};
    tokens_.expect("<");
    if (!tokens_.accept(">")) tokens_.fail("a command with rates takes no action, so it starts with <>");
    return action;
  }

  Command command() {
    const bool has_rates = tokens_.at("<");
    Command command{.action = has_rates ? no_action() : action(),
                    .guard = expression_before("->"),
                    .has_rates = has_rates};
    if ((tokens_.at("(") && tokens_.at("'", 2)) || (tokens_.at("true") && !tokens_.at("?", 1))) {
      command.branches.push_back({make_literal(Type::integer, 1, tokens_.here()), assignments()});
    } else {
      do {
        if (tokens_.at("'", 1)) tokens_.fail("an update needs parentheses, as in (x'=1)");
        if (tokens_.at("[")) tokens_.fail("intervals of probabilities are not supported");
        command.branches.push_back({expression_before(":"), assignments()});
      } while (tokens_.accept("+"));
    }
    tokens_.expect(";");
    return command;
  }

  std::vector<Assignment> assignments() {
    std::vector<Assignment> assignments;
    if (tokens_.accept("true")) return assignments;
    do {
      if (!tokens_.accept("(")) tokens_.expected("an update such as (x'=1)");
      Name variable = tokens_.name("a variable");
      if (!tokens_.accept("'")) tokens_.expected("a prime, as in (x'=1)");
      tokens_.expect("=");
      assignments.push_back({std::move(variable), expression_before(")")});
    } while (tokens_.accept("&"));
    return assignments;
  }

  RewardStructure rewards() {
    RewardStructure structure;
    if (tokens_.at(Token::Kind::quoted)) structure.name = tokens_.quoted("a name");
    while (!tokens_.accept("endrewards")) {
      RewardItem& item = structure.items.emplace_back();
      if (tokens_.at("[")) item.action = action();
      item.guard = expression_before(":");
      item.value = expression_before(";");
    }
    return structure;
  }

  Tokens tokens_;
  ModelFile file_;
  bool has_type_ = false;
  SystemBlocks systems_;
  std::string main_system_;
};

}  // namespace

ModelFile parse_model(Source source) {
  return ModelParser(std::move(source)).parse();
}

}  // namespace assay::language

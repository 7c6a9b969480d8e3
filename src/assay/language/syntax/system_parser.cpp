#include <fmt/format.h>

#include "assay/language/syntax/model_file.hpp"

namespace assay::language {
namespace {

using StepKind = SystemStep::Kind;

/// `||` and `|||` group to the right, as in PRISM. `|[a]|` binds tighter, hiding and renaming tighter still.
class SystemParser {
 public:
  explicit SystemParser(Tokens& tokens) : tokens_(tokens) {}

  std::vector<SystemStep> steps;

  void parallel() {
    std::vector<SystemStep> operators;
    synchronised();
    while (tokens_.at("|") && tokens_.at("|", 1)) {
      operators.push_back(tokens_.at("|", 2) ? start(StepKind::interleave, 3) : start(StepKind::parallel, 2));
      synchronised();
    }
    steps.insert(steps.end(), operators.rbegin(), operators.rend());
  }

 private:
  SystemStep start(StepKind kind, int token_count) {
    SystemStep step{kind, {.where = tokens_.here()}};
    while (token_count-- > 0) tokens_.take();
    return step;
  }

  void synchronised() {
    operand();
    while (tokens_.at("|") && tokens_.at("[", 1)) {
      SystemStep step = with_actions(start(StepKind::synchronise, 2), "]");
      tokens_.expect("|");
      operand();
      steps.push_back(std::move(step));
    }
  }

  void operand() {
    if (tokens_.accept("(")) {
      const NestingGuard guard(depth_, tokens_.here());
      parallel();
      tokens_.expect(")");
    } else if (tokens_.at(Token::Kind::quoted)) {
      steps.push_back({StepKind::block, tokens_.quoted("a name")});
    } else {
      steps.push_back({StepKind::module, tokens_.name("a module's name")});
    }
    while (tokens_.at("{") || (tokens_.at("/") && tokens_.at("{", 1))) {
      steps.push_back(
          with_actions(tokens_.at("/") ? start(StepKind::hide, 2) : start(StepKind::rename, 1), "}"));
    }
  }

  SystemStep with_actions(SystemStep step, std::string_view closing) {
    do {
      step.actions.push_back(tokens_.name("an action"));
      if (step.kind != StepKind::rename) continue;
      if (!tokens_.accept("<") || !tokens_.accept("-")) tokens_.expected("'<-'");
      step.actions.push_back(tokens_.name("an action"));
    } while (tokens_.accept(","));
    tokens_.expect(closing);
    return step;
  }

  Tokens& tokens_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string parse_system(Tokens& tokens, SystemBlocks& blocks) {
  // A quoted name is the block's own only if an operand follows it.
  const bool has_name = tokens.at(Token::Kind::quoted) && !tokens.at("endsystem", 1) &&
                        (!tokens.at(Token::Kind::symbol, 1) || tokens.at("(", 1));
  const Name name = has_name ? tokens.quoted("a name") : Name{.where = tokens.here()};
  if (blocks.contains(name.text)) throw InputError(name.where, "each system block needs a name of its own");
  SystemParser parser(tokens);
  parser.parallel();
  tokens.expect("endsystem");
  blocks[name.text] = std::move(parser.steps);
  return name.text;
}

std::vector<SystemStep> written_out(SystemBlocks blocks, const std::string& name) {
  std::vector<SystemStep> steps;
  std::vector<SystemStep> pending{{StepKind::block, {name}}};
  while (!pending.empty()) {
    SystemStep step = std::move(pending.back());
    pending.pop_back();
    if (step.kind != StepKind::block) {
      steps.push_back(std::move(step));
    } else if (const auto block = blocks.extract(step.name.text)) {
      pending.insert(pending.end(), block.mapped().rbegin(), block.mapped().rend());
    } else {
      throw InputError(step.name.where,
                       fmt::format("\"{}\" is not a system block, or is used twice", step.name.text));
    }
  }
  return steps;
}

}  // namespace assay::language

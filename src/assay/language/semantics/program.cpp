#include "assay/language/semantics/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "assay/language/evaluate.hpp"

namespace assay::language {
namespace {

constexpr std::uint32_t no_module = UINT32_MAX;

/// A module's text, and the renaming to read it with.
struct Instance {
  const Module* text;
  Renaming renaming;
};

Instance instance_of(const Module& copy, const std::map<std::string, const Module*>& modules) {
  Instance instance{&copy};
  for (std::size_t copies = 0; instance.text->base; ++copies) {
    const Name& base = *instance.text->base;
    const auto found = modules.find(base.text);
    if (found == modules.end())
      throw InputError(base.where, fmt::format("there is no module '{}'", base.text));
    if (copies == modules.size()) throw defined_by_itself({.name = base.text, .where = base.where});
    Renaming inner = instance.text->renaming;
    for (auto& [old_name, name] : inner) {
      if (instance.renaming.contains(name.text)) name = instance.renaming.at(name.text);
    }
    inner.merge(instance.renaming);
    instance = {found->second, std::move(inner)};
  }
  for (const VariableDeclaration& variable : instance.text->variables) {
    if (copy.base && !instance.renaming.contains(variable.name.text)) {
      throw InputError(copy.name.where,
                       fmt::format("this copy must rename the variable '{}'", variable.name.text));
    }
  }
  return instance;
}

std::vector<Instance> instances_of(const std::vector<Module>& modules) {
  std::map<std::string, const Module*> by_name;
  for (const Module& part : modules) {
    if (!by_name.emplace(part.name.text, &part).second) throw declared_twice(part.name);
  }
  std::vector<Instance> instances;
  instances.reserve(modules.size());
  for (const Module& part : modules) instances.push_back(instance_of(part, by_name));
  return instances;
}

void pack(Valuations& layout) {
  constexpr std::uint32_t word_bits = 64;
  std::uint32_t word = 0;
  std::uint32_t used = 0;
  for (Variable& variable : layout.variables) {
    const auto bits = std::bit_width(static_cast<std::uint64_t>(std::int64_t{variable.high} - variable.low));
    if (bits == 0) continue;
    if (used + bits > word_bits) {
      ++word;
      used = 0;
    }
    variable.word = word;
    variable.shift = used;
    variable.mask = (std::uint64_t{1} << bits) - 1;
    used += bits;
  }
  layout.words_per_state = word + 1;
}

class ProgramReader {
 public:
  ProgramReader(ModelFile file, const Constants& constants, Undefined undefined)
      : file_(std::move(file)),
        instances_(instances_of(file_.modules)),
        scope_(file_.declarations, constants, undefined) {}

  Program read() {
    program_.is_chain = file_.is_chain;
    program_.is_timed = file_.is_timed;
    refuse_renamed_formulas();
    for_each_variable([&](const VariableDeclaration& variable, std::uint32_t owner) {
      const Name name = scope_.renamed(variable.name);
      scope_.declare_variable(name, variable.type);
      variables_[name.text] = {owner, variable.type};
    });
    program_.definitions.names = scope_.definitions();
    for_each_variable([&](const VariableDeclaration& variable, std::uint32_t) { add_variable(variable); });
    pack(program_.layout);
    for (std::uint32_t owner = 0; owner < instances_.size(); ++owner) add_commands(owner);
    if (file_.initial_states) program_.initial_states = scope_.resolve(file_.initial_states, Type::boolean);
    add_labels();
    Composition composition = compose(file_, program_.groups);
    program_.moves = std::move(composition.moves);
    for (const Move& move : program_.moves) check_globals(move);
    add_rewards(composition.actions);
    program_.parameters = scope_.parameters();
    return std::move(program_);
  }

 private:
  struct Declared {
    std::uint32_t owner;
    Type type;
  };

  /// Formulas are written out before a copy is renamed, so such a renaming would silently do nothing.
  void refuse_renamed_formulas() const {
    std::set<std::string_view> formulas;
    for (const Declaration& formula : file_.declarations.formulas) formulas.insert(formula.name.text);
    for (const Module& part : file_.modules) {
      for (const auto& [old_name, name] : part.renaming) {
        if (!formulas.contains(old_name) && !formulas.contains(name.text)) continue;
        throw InputError(name.where,
                         fmt::format("'{}' is a formula, which cannot take part in a renaming: rename the "
                                     "variables that it uses",
                                     formulas.contains(old_name) ? old_name : name.text));
      }
    }
  }

  void for_each_variable(const auto& visit) {
    for (const VariableDeclaration& variable : file_.globals) visit(variable, no_module);
    for (std::uint32_t owner = 0; owner < instances_.size(); ++owner) {
      scope_.rename(instances_[owner].renaming);
      for (const VariableDeclaration& variable : instances_[owner].text->variables) visit(variable, owner);
    }
    scope_.rename({});
  }

  std::int32_t constant(const Expr& expression, Type type) {
    return static_cast<std::int32_t>(evaluate_constant(scope_.resolve(expression, type)));
  }

  void add_variable(const VariableDeclaration& declared) {
    const Name name = scope_.renamed(declared.name);
    const bool is_boolean = declared.type == Type::boolean;
    Variable variable{name.text, is_boolean, is_boolean ? 0 : INT32_MIN, is_boolean ? 1 : INT32_MAX};
    std::int32_t initial = 0;
    if (declared.low) {
      initial = variable.low = constant(declared.low, Type::integer);
      variable.high = constant(declared.high, Type::integer);
    }
    if (declared.initial && file_.initial_states) {
      throw InputError(declared.initial->where, "with an init block, variables cannot have initial values");
    }
    if (declared.initial) initial = constant(declared.initial, declared.type);
    if (initial < variable.low || initial > variable.high) {
      throw InputError(name.where, fmt::format("'{}' starts at {}, outside its range [{}..{}]", name.text,
                                               initial, variable.low, variable.high));
    }
    program_.layout.variables.push_back(std::move(variable));
    program_.initial_values.push_back(initial);
  }

  void add_commands(std::uint32_t owner) {
    scope_.rename(instances_[owner].renaming);
    std::map<std::string, std::size_t> group_of_action;
    std::size_t number = 0;
    for (Command command : instances_[owner].text->commands) {
      ++number;
      command.action.text = scope_.renamed(command.action).text;
      command.guard = scope_.resolve(command.guard, Type::boolean);
      for (Branch& branch : command.branches) resolve_branch(branch, owner);
      const std::string& action = command.action.text;
      if (action.empty() || !group_of_action.contains(action)) {
        group_of_action[action] = program_.groups.size();
        program_.groups.push_back(
            {owner, action, fmt::format("{}.{}", file_.modules[owner].name.text, number)});
      }
      program_.groups[group_of_action[action]].commands.push_back(std::move(command));
    }
    scope_.rename({});
  }

  void resolve_branch(Branch& branch, std::uint32_t owner) {
    branch.probability = scope_.resolve(branch.probability, Type::real);
    std::set<std::string_view> assigned;
    for (auto& [name, value] : branch.assignments) {
      name.text = scope_.renamed(name).text;
      const auto found = variables_.find(name.text);
      std::string_view fault;
      if (found == variables_.end()) {
        fault = "is not a variable";
      } else if (found->second.owner != owner && found->second.owner != no_module) {
        fault = "belongs to another module, so this one cannot set it";
      } else if (!assigned.insert(name.text).second) {
        fault = "is set twice in one update";
      }
      if (!fault.empty()) throw InputError(name.where, fmt::format("'{}' {}", name.text, fault));
      value = scope_.resolve(value, found->second.type);
    }
  }

  /// Only a global variable can be set by two modules.
  void check_globals(const Move& move) const {
    if (file_.globals.empty() || move.groups.size() == 1) return;
    std::map<std::string_view, std::uint32_t> setter;
    for (const std::uint32_t group : move.groups) {
      for (const Command& command : program_.groups[group].commands) {
        for (const Branch& branch : command.branches) {
          for (const auto& [name, value] : branch.assignments) {
            if (setter.try_emplace(name.text, group).first->second == group) continue;
            throw InputError(name.where,
                             fmt::format("'{}' is set by two modules that synchronise", name.text));
          }
        }
      }
    }
  }

  void add_labels() {
    for (const Declaration& label : file_.declarations.labels) {
      Expr& known = program_.definitions.labels[label.name.text];
      if (known) throw declared_twice(label.name);
      known = scope_.resolve(label.value, Type::boolean);
    }
  }

  void add_rewards(const std::vector<std::string>& actions) {
    std::set<std::string_view> names;
    program_.rewards = file_.rewards;
    for (auto& [name, items] : program_.rewards) {
      if (!name.text.empty() && !names.insert(name.text).second) throw declared_twice(name);
      for (auto& [action, guard, value] : items) {
        if (action && !action->text.empty() && !std::ranges::binary_search(actions, action->text)) {
          throw InputError(action->where, fmt::format("the model has no action '{}'", action->text));
        }
        guard = scope_.resolve(guard, Type::boolean);
        value = scope_.resolve(value, Type::real);
      }
    }
  }

  const ModelFile file_;
  std::vector<Instance> instances_;
  Scope scope_;
  std::map<std::string, Declared> variables_;
  Program program_;
};

}  // namespace

Program read_program(Source source, const Constants& constants, Undefined undefined) {
  std::string name = source.name;
  Program program = ProgramReader(parse_model(std::move(source)), constants, undefined).read();
  program.source_name = std::move(name);
  return program;
}

}  // namespace assay::language

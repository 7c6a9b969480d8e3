#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/language/syntax/declarations.hpp"

namespace assay::language {

struct VariableDeclaration {
  Name name;
  Type type = Type::integer;
  Expr low;  ///< With `high`, null for `bool` and `int`.
  Expr high;
  Expr initial;  ///< May be null.
};

struct Assignment {
  Name variable;
  Expr value;
};

struct Branch {
  Expr probability;
  std::vector<Assignment> assignments;
};

struct Command {
  Name action;  ///< Its text may be empty.
  Expr guard;
  std::vector<Branch> branches;
  bool has_rates = false;  ///< In the place of probabilities.
};

/// New names, by old.
using Renaming = std::map<std::string, Name, std::less<>>;

struct Module {
  Name name;
  std::vector<VariableDeclaration> variables;
  std::vector<Command> commands;
  std::optional<Name> base;  ///< If it is a renamed copy.
  Renaming renaming;
};

struct RewardItem {
  std::optional<Name> action;  ///< None for a state's reward; its text is empty for `[]`.
  Expr guard;
  Expr value;
};

struct RewardStructure {
  Name name;
  std::vector<RewardItem> items;
};

/// One step of a `system` expression, which is kept in postfix order.
struct SystemStep {
  enum class Kind { module, block, parallel, interleave, synchronise, hide, rename };

  Kind kind;
  Name name;                  ///< The module's or the other block's, or just the operator's place.
  std::vector<Name> actions;  ///< For `rename`: old, new, old, new and so on.
};

/// By name, which may be empty.
using SystemBlocks = std::map<std::string, std::vector<SystemStep>, std::less<>>;

/// A model as written.
struct ModelFile {
  bool is_chain = false;
  bool is_timed = false;  ///< A `ctmc` or an `ma`.
  Declarations declarations;
  std::vector<VariableDeclaration> globals;
  std::vector<Module> modules;
  std::vector<RewardStructure> rewards;
  Expr initial_states;             ///< May be null.
  std::vector<SystemStep> system;  ///< With the blocks that it refers to written out.
};

ModelFile parse_model(Source source);

/// Reads what follows the word `system` into `blocks`, and returns the block's name.
std::string parse_system(Tokens& tokens, SystemBlocks& blocks);
/// The steps of one block, with those of the blocks that it refers to in their places.
std::vector<SystemStep> written_out(SystemBlocks blocks, const std::string& name);

}  // namespace assay::language

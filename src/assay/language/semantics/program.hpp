#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "assay/language/semantics/composition.hpp"
#include "assay/language/semantics/scope.hpp"
#include "assay/model/valuations.hpp"

namespace assay::language {

/// A model that has passed every check that needs no states. Its expressions are resolved, and its
/// renamed modules written out.
struct Program {
  std::string source_name;
  bool is_chain = false;
  bool is_timed = false;
  Valuations layout;  ///< The variables, with no states yet.
  std::vector<std::int32_t> initial_values;
  Expr initial_states;  ///< If not null, it stands in for `initial_values`.

  std::vector<Group> groups;
  std::vector<Move> moves;  ///< In order of their first group.
  std::vector<RewardStructure> rewards;
  std::vector<std::string> parameters;
  Definitions definitions;

  bool has_rates(std::uint32_t move) const {
    return groups[moves[move].groups.front()].commands.front().has_rates;
  }
};

Program read_program(Source source, const Constants& constants, Undefined undefined);

}  // namespace assay::language

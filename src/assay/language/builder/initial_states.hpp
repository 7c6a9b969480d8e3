#pragma once

#include <cstdint>
#include <functional>

#include "assay/language/semantics/program.hpp"

namespace assay::language {

/// Gets a packed initial state, and a number that the count of all of them is known to reach.
using InitialVisitor = std::function<void(const std::uint64_t* packed, std::size_t at_least)>;

/// Calls `visit` with each initial state, perhaps more than once. Throws if there is none.
void for_each_initial_state(const Program& program, const InitialVisitor& visit);

}  // namespace assay::language

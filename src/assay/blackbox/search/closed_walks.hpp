#pragma once

#include <vector>

#include "assay/blackbox/search/cycles.hpp"

namespace assay::blackbox {

/// The likeliest ways round the product, of three steps or more with none taken twice, for a tester who
/// favours inputs that do something of their own. The likeliest come first, each from the easiest of its
/// states.
std::vector<Cycle> closed_walks(const ProductMdp& product, const Routes& routes, std::size_t most);

}  // namespace assay::blackbox

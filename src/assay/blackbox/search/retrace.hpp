#pragma once

#include <vector>

#include "assay/base/random.hpp"
#include "assay/blackbox/search/routes.hpp"

namespace assay::blackbox {

/// Goes back to rare steps by the inputs that led there, as a fuzzer would. A step that the model takes for
/// luck may follow from its past. The model then has no good way to what lies behind it, and the learner too
/// few runs to find one.
class Retracing {
 public:
  /// `product` must outlive it.
  Retracing(const ProductMdp& product, const Routes& routes, const Paths& paths);

  /// Whether some step seems to recur after its own inputs more readily than the model could bring it about.
  bool has_targets() const { return !targets_.empty(); }
  /// The way to one of them, perhaps with some inputs left out, and then a few more.
  std::vector<InputId> next(Random& random);

 private:
  struct Target {
    std::vector<InputId> inputs;
    double weight = 0;
  };

  const ProductMdp& product_;
  std::vector<Target> targets_;
};

}  // namespace assay::blackbox

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "assay/campaign/inquiry.hpp"
#include "assay/language/build.hpp"
#include "assay/language/property.hpp"

namespace assay {

/// What the user asks of a system whose model they know but for its parameters. Texts are as they typed them.
struct ParametricTask {
  std::shared_ptr<const ParametricModel> model;
  std::vector<Property> properties;
  std::vector<std::string> priors;
  std::vector<std::string> observed;  ///< The variables that the system reports; all if there are none.
  /// The chain that a workload leaves of the model, if the properties are about that.
  std::shared_ptr<const ParametricModel> induced;
  std::string workload;
  std::string design = "auto";
  std::string stop = "safe";
  /// Whether the findings should show where the first property holds, if that can be drawn.
  bool wants_picture = false;
};

/// Experiments until every property with a threshold is decided, or the model turns out not to fit. If none
/// has a threshold, it estimates them until the budget is spent. Throws `InputError` for a bad task.
std::unique_ptr<Inquiry> parametric_inquiry(const ParametricTask& task, const Alphabet& alphabet,
                                            const Terms& terms);

}  // namespace assay

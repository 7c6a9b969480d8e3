#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/base/error.hpp"
#include "assay/check/controller.hpp"

namespace assay {

struct CheckSettings {
  double precision = default_precision;
  RewardRules rewards;
};

/// What a property comes to in a known model.
struct Answer {
  /// Of a Boolean property.
  std::optional<bool> truth;
  /// Of a numeric property, or of the operator at the top of a threshold property. It uses tried inputs
  /// alone.
  std::optional<double> value;
  /// They enclose the value, whatever untried inputs do.
  Bounds bounds;
  std::optional<double> threshold;
  /// Where the bounds reach a threshold of 1 that the value misses: by how much, if a double can tell.
  std::optional<double> shortfall;
  std::vector<std::string> notes;
};

/// A comparison that rounded arithmetic cannot settle, and for which exact arithmetic cannot be had.
class TooClose : public InputError {
 public:
  using InputError::InputError;
};

/// Any property, with PRISM's meaning. A random reset gives the mean over its outcomes.
Answer check(const Model& model, const Property& property, const CheckSettings& settings = {});

/// The strategy that attains the property's value; nothing unless the property is one P, R, S or T operator,
/// or if the model with the formula's memory has more than `most_transitions`.
std::optional<Controller> extreme_controller(const Model& model, const Property& property,
                                             const CheckSettings& settings = {},
                                             std::optional<std::size_t> most_transitions = {});

}  // namespace assay

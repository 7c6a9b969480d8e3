#include "assay/check/regions/box_checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "assay/check/regions/relaxation.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {

BoxChecker::BoxChecker(const ParameterSpace& space, const Property& property)
    : space_(space), points_(space.model(), property) {
  if (space.model().model.starts.size() > 1) {
    throw InputError("regions need a model with one initial state, and this one has several");
  }
  if (!points_.query() || !points_.query()->threshold()) {
    throw InputError(
        fmt::format("regions need one P, R, S or T operator with a threshold and none inside it, and no "
                    "negative rewards, such as P>=0.9 [ F \"done\" ], and not {}",
                    property.text));
  }
  threshold_ = *points_.query()->threshold();
  if (const Objective* objective = points_.objective()) {
    equations_ = reduce(*objective, function_entries(space.model()));
    is_complemented_ = objective->complemented;
  }
  const Compiled& compiled = points_.query()->compiled();
  const bool is_plain = compiled.formula.until || compiled.kind == Compiled::Kind::cumulative;
  if (!compiled.has_objective() || (space.model().model.is_timed() && compiled.is_reward() && is_plain))
    relaxation_ = std::make_shared<const Relaxation>(space.model(), compiled);
}

BoxStatus BoxChecker::judge(const ParameterBox& box, Lifting& lifting) const {
  const std::vector<ValueRange> ranges = enclose(space_.model().functions, box);
  if (space_.overlap(ranges) == Overlap::none) return BoxStatus::invalid;
  if (const auto truth = points_.truth_by_graph()) return *truth ? BoxStatus::holds : BoxStatus::fails;
  const Direction worst = threshold_.is_upper ? Direction::maximum : Direction::minimum;
  if (meets(threshold_, bound(ranges, worst, lifting))) return BoxStatus::holds;
  if (!meets(threshold_, bound(ranges, opposite(worst), lifting))) return BoxStatus::fails;
  return BoxStatus::unknown;
}

void BoxChecker::blame(const ParameterBox& box, Lifting& lifting, std::span<float> shares) const {
  const double whole = doubt(box, lifting);
  ParameterBox pinned = box;
  for (std::size_t parameter = 0; parameter < box.size(); ++parameter) {
    const double middle = (box[parameter].lower + box[parameter].upper) / 2;
    pinned[parameter] = {middle, middle};
    shares[parameter] = static_cast<float>(std::max(whole - doubt(pinned, lifting), 0.0));
    pinned[parameter] = box[parameter];
  }
}

/// The width of the bounds, on a scale that is steepest at the threshold and ends even for infinity.
double BoxChecker::doubt(const ParameterBox& box, Lifting& lifting) const {
  const std::vector<ValueRange> ranges = enclose(space_.model().functions, box);
  const auto squeezed = [&](Direction extreme) {
    return 1 / (1 + bound(ranges, extreme, lifting) / threshold_.value);
  };
  return squeezed(Direction::minimum) - squeezed(Direction::maximum);
}

double BoxChecker::bound(std::span<const ValueRange> ranges, Direction extreme, Lifting& lifting) const {
  if (relaxation_) return relaxation_->bound(ranges, extreme, lifting.work());
  if (!equations_) return lifting.bound(equations_with_rewards(ranges, extreme), ranges, extreme);
  if (!is_complemented_) return lifting.bound(*equations_, ranges, extreme);
  return std::max(1 - lifting.bound(*equations_, ranges, opposite(extreme)), 0.0);
}

Reduced BoxChecker::equations_with_rewards(std::span<const ValueRange> ranges, Direction extreme) const {
  const ParametricModel& parametric = space_.model();
  Model model = parametric.model;
  const auto push = [&](std::vector<double>& amounts, const std::vector<FunctionId>& functions) {
    for (std::size_t index = 0; index < functions.size(); ++index) {
      const ValueRange range = ranges[functions[index]];
      const double amount = extreme == Direction::maximum ? range.upper : range.lower;
      amounts[index] = std::clamp(amount, 0.0, std::numeric_limits<double>::max());
    }
  };
  for (std::size_t index = 0; index < model.rewards.size(); ++index) {
    push(model.rewards[index].of_state, parametric.rewards[index].of_state);
    push(model.rewards[index].of_choice, parametric.rewards[index].of_choice);
  }
  for (std::size_t state = 0; state < model.exit_rate.size(); ++state) {
    const ValueRange rate = ranges[parametric.exit_rate[state]];
    if (model.exit_rate[state] > 0)
      model.exit_rate[state] = std::max(extreme == Direction::maximum ? rate.lower : rate.upper, least_value);
  }
  return reduce(points_.query()->objective(model), function_entries(parametric));
}

}  // namespace assay

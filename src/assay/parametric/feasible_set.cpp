#include "assay/parametric/feasible_set.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay {
namespace {

/// A parameter that may be as large as this is likely to be a rate or a percentage, not a probability.
constexpr double telltale_value = 50;

RegionBox region_box(const ParameterBox& box, BoxStatus status) {
  RegionBox result;
  for (const ValueRange& range : box) {
    result.lower.push_back(range.lower);
    result.upper.push_back(range.upper);
  }
  if (status == BoxStatus::holds) result.verdict = Verdict::holds;
  if (status == BoxStatus::fails) result.verdict = Verdict::fails;
  return result;
}

/// Those that are taken to be at most 1, though the model allows far more.
std::vector<std::size_t> capped_parameters(const ParameterSpace& space) {
  Random random(0);
  std::vector<double> values(space.model().functions.size());
  std::vector<std::size_t> capped;
  for (std::size_t axis = 0; axis < space.dimension(); ++axis) {
    std::vector<double> point = space.draw(random);
    point[axis] = telltale_value;
    evaluate_functions(space.model().functions, point, values);
    const auto is_met = [&](FunctionId constraint) { return values[constraint] >= 0; };
    if (space.box()[axis].upper == 1 && std::ranges::all_of(space.constraints(), is_met))
      capped.push_back(axis);
  }
  return capped;
}

}  // namespace

Regions feasible_set(const ParameterSpace& space, const Property& property, double unknown_share) {
  const Partition split = partition(space, BoxChecker(space, property), unknown_share);
  Regions regions{.parameters = space.model().parameters,
                  .space = region_box(space.box(), BoxStatus::unknown),
                  .volume = {split.holds, split.fails, split.unknown}};
  for (const Partition::Part& part : split.parts) regions.boxes.push_back(region_box(part.box, part.status));
  return regions;
}

void require_rate_ranges(const ParametricModel& model, const StatedPrior& stated) {
  if (!model.model.is_timed()) return;
  for (const std::size_t axis : capped_parameters(ParameterSpace(model, stated.ranges, stated.simplices))) {
    const auto has_it = [&](const Simplex& simplex) {
      return std::ranges::contains(simplex.parameters, axis);
    };
    if (stated.ranges[axis] || std::ranges::any_of(stated.simplices, has_it)) continue;
    throw InputError(
        fmt::format("{0} may be a rate of any size: give it a range, such as [[--prior {0}=0..100]]",
                    model.parameters[axis]));
  }
}

std::vector<std::string> range_notes(const ParameterSpace& space) {
  std::vector<std::string> notes;
  if (space.model().model.is_timed()) return notes;
  for (const std::size_t axis : capped_parameters(space)) {
    notes.push_back(
        fmt::format("{0} is taken to be at most 1, though the model allows more; give it a range, "
                    "such as [[--prior {0}=0..100]], if it can be.",
                    space.model().parameters[axis]));
  }
  return notes;
}

}  // namespace assay

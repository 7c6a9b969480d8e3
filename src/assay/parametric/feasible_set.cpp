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

}  // namespace

Regions feasible_set(const ParameterSpace& space, const Property& property, double unknown_share) {
  const Partition split = partition(space, BoxChecker(space, property), unknown_share);
  Regions regions{.parameters = space.model().parameters,
                  .space = region_box(space.box(), BoxStatus::unknown),
                  .volume = {split.holds, split.fails, split.unknown}};
  for (const Partition::Part& part : split.parts) regions.boxes.push_back(region_box(part.box, part.status));
  return regions;
}

std::vector<std::string> range_notes(const ParameterSpace& space) {
  const ParametricModel& model = space.model();
  Random random(0);
  std::vector<double> values(model.functions.size());
  std::vector<std::string> notes;
  for (std::size_t axis = 0; axis < space.dimension(); ++axis) {
    std::vector<double> point = space.draw(random);
    point[axis] = telltale_value;
    evaluate_functions(model.functions, point, values);
    const auto is_met = [&](FunctionId constraint) { return values[constraint] >= 0; };
    if (space.box()[axis].upper != 1 || !std::ranges::all_of(space.constraints(), is_met)) continue;
    notes.push_back(
        fmt::format("{0} is taken to be at most 1, though the model allows more; give it a range, "
                    "such as [[--prior {0}=0..100]], if it can be.",
                    model.parameters[axis]));
  }
  return notes;
}

}  // namespace assay

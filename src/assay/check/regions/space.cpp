#include "assay/check/regions/space.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

/// Each round carries a bound one constraint further.
constexpr int tightening_rounds = 4;

std::vector<FunctionId> constraints_of(const ParametricModel& model) {
  std::vector<FunctionId> constraints = model.branches;
  for (const RewardFunctions& rewards : model.rewards) {
    constraints.insert(constraints.end(), rewards.of_state.begin(), rewards.of_state.end());
    constraints.insert(constraints.end(), rewards.of_choice.begin(), rewards.of_choice.end());
  }
  std::erase_if(constraints, [&](FunctionId function) { return model.functions[function].is_constant(); });
  std::ranges::sort(constraints);
  constraints.erase(std::ranges::unique(constraints).begin(), constraints.end());
  return constraints;
}

}  // namespace

ParameterSpace::ParameterSpace(const ParametricModel& model,
                               std::span<const std::optional<ValueRange>> ranges,
                               std::vector<Simplex> simplices)
    : model_(model),
      box_(model.parameters.size(), {0, 1}),
      simplices_(std::move(simplices)),
      constraints_(constraints_of(model)) {
  if (box_.empty()) {
    throw InputError("the model has no parameters: leave a `const double` undefined, or use `assay check`");
  }
  for (std::size_t parameter = 0; parameter < ranges.size(); ++parameter) {
    box_[parameter] = ranges[parameter].value_or(box_[parameter]);
  }
  std::vector<bool> is_pinned(dimension());
  for (const Simplex& simplex : simplices_) {
    for (const std::uint32_t parameter : simplex.parameters) is_pinned[parameter] = true;
  }
  for (int round = 0; round < tightening_rounds; ++round) {
    for (const FunctionId constraint : constraints_) tighten(model.functions[constraint], is_pinned);
  }
  find_simplices(is_pinned);
  require_volume();
}

void ParameterSpace::tighten(const Function& constraint, const std::vector<bool>& is_pinned) {
  if (!constraint.is_linear()) return;
  for (const Function::Term& term : constraint.terms) {
    if (is_pinned[term.parameter]) continue;
    double most_of_rest = constraint.constant;
    for (const auto& [parameter, coefficient] : constraint.terms) {
      if (parameter == term.parameter) continue;
      most_of_rest += coefficient * (coefficient > 0 ? box_[parameter].upper : box_[parameter].lower);
    }
    ValueRange& range = box_[term.parameter];
    const double limit = -most_of_rest / term.coefficient;
    if (term.coefficient > 0) range.lower = std::max(range.lower, limit);
    if (term.coefficient < 0) range.upper = std::min(range.upper, limit);
  }
}

/// A constraint such as `1-a-b` makes a simplex of its parameters; the longest come first.
void ParameterSpace::find_simplices(std::vector<bool> is_taken) {
  std::vector<FunctionId> longest_first = constraints_;
  std::ranges::stable_sort(longest_first, std::greater(),
                           [&](FunctionId function) { return model_.functions[function].terms.size(); });
  for (const FunctionId id : longest_first) {
    const Function& constraint = model_.functions[id];
    if (!constraint.is_linear() || constraint.terms.size() < 2) continue;
    Simplex simplex{.width = -constraint.constant / constraint.terms.front().coefficient};
    for (const auto& [parameter, coefficient] : constraint.terms) {
      const bool fits = coefficient < 0 && coefficient == constraint.terms.front().coefficient &&
                        !is_taken[parameter] && box_[parameter].lower == 0 &&
                        box_[parameter].upper >= simplex.width;
      if (fits) simplex.parameters.push_back(parameter);
    }
    if (simplex.parameters.size() < constraint.terms.size()) continue;
    for (const std::uint32_t parameter : simplex.parameters) is_taken[parameter] = true;
    simplices_.push_back(std::move(simplex));
  }
  for (std::uint32_t parameter = 0; parameter < dimension(); ++parameter) {
    const auto [lower, upper] = box_[parameter];
    if (!is_taken[parameter]) simplices_.push_back({{parameter}, lower, upper - lower});
  }
}

void ParameterSpace::require_volume() const {
  constexpr std::size_t enough_finds = 10;
  Random random(0);
  std::size_t finds = 0;
  if (std::ranges::all_of(box_, [](const ValueRange& range) { return range.lower < range.upper; })) {
    for (std::size_t tries = 0; tries * least_valid_share < enough_finds; ++tries) {
      if (try_to_draw(random) && ++finds == enough_finds) return;
    }
  }
  throw InputError(fmt::format(
      "{} values of {} make every row of the model a distribution. Parameters lie between 0 and 1 unless "
      "you give a range, such as [[--prior {}=2..5]]",
      finds == 0 ? "no" : "too few", fmt::join(model_.parameters, ", "), model_.parameters.front()));
}

bool ParameterSpace::contains(std::span<const double> point, std::span<double> values) const {
  for (const Simplex& simplex : simplices_) {
    double used = 0;
    for (const std::uint32_t parameter : simplex.parameters) {
      if (!(point[parameter] >= simplex.origin)) return false;
      used += point[parameter] - simplex.origin;
    }
    if (used > simplex.width) return false;
  }
  evaluate_functions(model_.functions, point, values);
  return std::ranges::all_of(constraints_, [&](FunctionId constraint) {
    return values[constraint] >= 0 && std::isfinite(values[constraint]);
  });
}

Overlap ParameterSpace::overlap(std::span<const ValueRange> ranges) const {
  constexpr double rounding = 1e-12;
  Overlap overlap = Overlap::whole;
  for (const FunctionId constraint : constraints_) {
    if (ranges[constraint].upper <= 0 && ranges[constraint].lower < 0) return Overlap::none;
    if (!(ranges[constraint].lower >= -rounding)) overlap = Overlap::part;
  }
  return overlap;
}

std::optional<std::vector<double>> ParameterSpace::try_to_draw(Random& random) const {
  std::vector<double> point(dimension());
  const auto exponential = [&] { return -std::log1p(-random.uniform()); };
  for (const Simplex& simplex : simplices_) {
    double sum = exponential();
    for (const std::uint32_t parameter : simplex.parameters) sum += point[parameter] = exponential();
    for (const std::uint32_t parameter : simplex.parameters) {
      point[parameter] = simplex.origin + simplex.width * point[parameter] / sum;
    }
  }
  std::vector<double> values(model_.functions.size());
  if (!contains(point, values)) return std::nullopt;
  return point;
}

std::vector<double> ParameterSpace::draw(Random& random) const {
  while (true) {
    if (auto point = try_to_draw(random)) return *std::move(point);
  }
}

}  // namespace assay

#include "assay/check/batch/point_checker.hpp"

#include <algorithm>
#include <cmath>

#include "assay/check/batch/chain_solver.hpp"
#include "assay/check/batch/sound_lanes.hpp"
#include "assay/check/check.hpp"
#include "assay/check/compiled.hpp"

namespace assay {
namespace {

/// Bounds the memory that tables take.
constexpr std::size_t most_entries_at_once = std::size_t{1} << 22U;
/// Above the rounding of any solve that is exact otherwise, and below what data could tell apart.
constexpr double tie_tolerance = 1e-11;
/// Of the distance to 1. Below a threshold of many nines, that distance is what the requirement is about.
constexpr double most_tied_share = 1e-3;

double tie_width(double threshold) {
  const double width = tie_tolerance * threshold;
  return threshold < 1 ? std::min(width, most_tied_share * (1 - threshold)) : width;
}

/// Searches close in on the points where a truth changes, so to land on one is no error.
std::optional<Answer> check_unless_too_close(const Model& model, const Property& property,
                                             double precision = default_precision) {
  try {
    return check(model, property, {.precision = precision});
  } catch (const TooClose&) {
    if (resolve(property.tree, model)->type != Type::boolean) throw;
    return std::nullopt;
  }
}

std::optional<Query> plain_query(const ParametricModel& parametric, const Property& property) {
  const Model& model = parametric.model;
  if (!is_quantitative(resolve(property.tree, model)->op) || model.starts.size() > 1) return std::nullopt;
  Query query(property, {}, &model);
  if (query.has_nested_operators() || (query.needs_chain() && !model.is_chain)) return std::nullopt;
  // The batch solver takes rewards that are not negative, and one product for all.
  const Compiled& compiled = query.compiled();
  if (compiled.is_reward() && RewardTable(compiled, model).has_negative()) return std::nullopt;
  if (compiled.has_reward_bound() && (model.is_timed() || has_parametric_rewards(parametric)))
    return std::nullopt;
  return query;
}

}  // namespace

std::vector<std::uint32_t> function_entries(const ParametricModel& model) {
  return {model.probability.begin(), model.probability.end()};
}

bool has_parametric_rewards(const ParametricModel& model) {
  const auto varies = [&](FunctionId function) { return !model.functions[function].is_constant(); };
  return std::ranges::any_of(model.rewards, [&](const RewardFunctions& rewards) {
    return std::ranges::any_of(rewards.of_state, varies) || std::ranges::any_of(rewards.of_choice, varies);
  });
}

bool meets(const Threshold& threshold, double value) {
  const bool is_tie = std::abs(value - threshold.value) <= tie_width(threshold.value);
  return threshold.is_met_by(is_tie ? threshold.value : value);
}

struct PointChecker::Lanes {
  Lanes(const ParametricModel& model, const Query& query)
      : entries(model, query.compiled()),
        has_fixed_rewards(!query.is_reward() || (!model.model.is_timed() && !has_parametric_rewards(model))) {
    if (!query.has_objective()) {
      chain = ChainSolver::prepare(model, query.compiled(), entries);
      return;
    }
    // With a horizon, what a state is worth at the end is no reward of a choice.
    if (!has_fixed_rewards && query.compiled().kind == Compiled::Kind::instantaneous) return;
    Objective objective = query.objective(model.model);
    const std::vector<std::uint32_t> rewards = reward_entries(objective);
    solver.emplace(std::move(objective), function_entries(model), entries.size(), rewards);
  }

  std::vector<std::uint32_t> reward_entries(const Objective& objective) {
    std::vector<std::uint32_t> rewards;
    if (has_fixed_rewards) return rewards;
    for (const StateId state : objective.mdp.states()) {
      for (const ChoiceId choice : objective.mdp.choices(state)) {
        rewards.push_back(objective.reward[choice] > 0
                              ? entries.of_visit(objective.model_state[state], objective.model_choice[choice])
                              : entries.constant(0));
      }
    }
    return rewards;
  }

  Entries entries;
  bool has_fixed_rewards;
  std::optional<BatchSolver> solver;
  std::optional<ChainSolver> chain;
};

PointChecker::PointChecker(const ParametricModel& model, Property property)
    : model_(model), property_(std::move(property)), query_(plain_query(model, property_)) {
  if (!query_) {
    // The model's stand-in probabilities show whether the property suits it.
    check_unless_too_close(model.model, property_);
    const Expr tree = resolve(property_.tree, model.model);
    has_truth_ = tree->type == Type::boolean;
    has_value_ = !has_truth_ || is_quantitative(tree->op);
    if (has_truth_ && has_value_) threshold_ = compile_operator(tree, {}, &model.model).threshold->value;
    return;
  }
  has_value_ = true;
  has_truth_ = query_->threshold().has_value();
  if (has_truth_) threshold_ = query_->threshold()->value;
  if (threshold_ == 0 || (threshold_ == 1 && !query_->is_reward())) {
    truth_by_graph_ = assay::check(model.model, property_).truth;
  }
  const auto lanes = std::make_shared<const Lanes>(model, *query_);
  if (lanes->solver || lanes->chain) lanes_ = lanes;
}

const Objective* PointChecker::objective() const {
  return lanes_ && lanes_->solver && lanes_->has_fixed_rewards ? &lanes_->solver->objective() : nullptr;
}

PointAnswers PointChecker::check(std::span<const double> points, const BatchOptions& options,
                                 BatchEffort* effort) const {
  const std::size_t dimension = model_.parameters.size();
  const std::size_t at_once = lanes_ ? most_entries_at_once / lanes_->entries.size() + 1 : 1;
  PointAnswers answers;
  BatchEffort total;
  while (!points.empty()) {
    const std::span<const double> some = points.first(std::min(points.size(), at_once * dimension));
    points = points.subspan(some.size());
    if (lanes_) {
      check_batch(some, options, total, answers);
    } else {
      check_singly(some, options.precision, answers);
      ++total.single_solves;
    }
  }
  if (effort != nullptr) *effort = total;
  return answers;
}

void PointChecker::check_batch(std::span<const double> points, const BatchOptions& options,
                               BatchEffort& effort, PointAnswers& answers) const {
  const std::size_t dimension = model_.parameters.size();
  const std::size_t width = lanes_->entries.size();
  std::vector<bool> is_inner(points.size() / dimension);
  std::vector<double> tables(is_inner.size() * width);
  std::size_t filled = 0;
  for (std::size_t index = 0; index < is_inner.size(); ++index) {
    const std::span<double> table = std::span(tables).subspan(filled, width);
    is_inner[index] = lanes_->entries.fill(points.subspan(index * dimension, dimension), table);
    if (is_inner[index]) filled += width;
  }
  BatchEffort part;
  const std::span<const double> inner = std::span(tables).first(filled);
  const std::vector<Bounds> solved = lanes_->solver ? lanes_->solver->solve(inner, options, &part)
                                                    : lanes_->chain->solve(inner, width, options, part);
  effort.operations += part.operations;
  effort.single_solves += part.single_solves;
  auto next = solved.begin();
  for (std::size_t index = 0; index < is_inner.size(); ++index) {
    const Bounds bounds = is_inner[index] ? *next++ : Bounds();
    if (!is_inner[index] || (lanes_->chain && !is_precise(bounds, options.precision)) ||
        is_near_in_time(bounds)) {
      // A formula's product was cut down for the whole graph, so it is built again.
      check_singly(points.subspan(index * dimension, dimension), options.precision, answers);
      ++effort.single_solves;
      continue;
    }
    const double value =
        answers.values.emplace_back(query_->is_reward() ? bounds.middle() : std::min(bounds.middle(), 1.0));
    if (!has_truth_) continue;
    answers.holds.push_back(truth_by_graph_.value_or(meets(*query_->threshold(), value)));
    answers.in_doubt.push_back(false);
  }
}

/// Under a bound on time, such a value is seldom equal to the threshold: it has all but reached its limit.
bool PointChecker::is_near_in_time(Bounds bounds) const {
  if (!has_truth_ || truth_by_graph_ || !query_->compiled().has_time_bound()) return false;
  const double slack = tie_width(*threshold_);
  return bounds.lower - slack <= *threshold_ && *threshold_ <= bounds.upper + slack;
}

void PointChecker::check_singly(std::span<const double> point, double precision,
                                PointAnswers& answers) const {
  const std::optional<Answer> answer =
      check_unless_too_close(instantiate(model_, point), property_, precision);
  if (has_value_) answers.values.push_back(answer ? *answer->value : *threshold_);
  if (!has_truth_) return;
  answers.holds.push_back(answer && *answer->truth);
  answers.in_doubt.push_back(!answer);
}

}  // namespace assay

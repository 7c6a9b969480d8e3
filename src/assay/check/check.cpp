#include "assay/check/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/check/evaluator.hpp"
#include "assay/check/operators.hpp"
#include "assay/language/property.hpp"
#include "assay/mdp/long_run.hpp"
#include "assay/mdp/solver/problem.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

/// Up to this size, all the digits cost next to nothing.
constexpr std::size_t small_model_transitions = 2000;

/// A rule that matches nothing is taken for a typo.
void require_rules_to_apply(const RewardRules& rules, const Model& model) {
  for (const std::string& input : rules.inputs()) {
    if (!model.alphabet.inputs.find(input).exists()) {
      throw InputError(
          fmt::format("a reward is given for the input \"{}\", which the model does not have", input));
    }
  }
  for (const std::string& name : rules.names()) {
    bool is_shown = model.labels.contains(name);
    for (std::size_t state = 0; state < model.mdp.state_count() && !is_shown; ++state) {
      const std::string output = output_text(model, StateId(state));
      is_shown = shows_label(output, name) || shown_number(output, name);
    }
    if (!is_shown) {
      throw InputError(
          fmt::format("a reward is given for \"{}\", but no state has such a label or variable", name));
    }
  }
}

bool bounds_reward(const Expr& path) {
  if (path->type != Type::path) return false;
  return (path->details && path->details->clock == Clock::reward) ||
         std::ranges::any_of(path->operands, bounds_reward);
}

void require_rewards_to_apply(const Expr& tree, const RewardRules& given, const Model& model) {
  if (tree->op == Op::reward || (tree->op == Op::probability && bounds_reward(tree->operands[0]))) {
    require_rules_to_apply(compile_operator(tree, given, &model).rules, model);
  }
  for (const Expr& operand : tree->operands) require_rewards_to_apply(operand, given, model);
}

/// A value at the start: the mean over a random reset, or the range over alternative starts.
struct AtStart {
  Bounds least;
  Bounds greatest;

  Bounds hull() const { return {least.lower, greatest.upper}; }
  bool varies() const { return least.upper < greatest.lower; }
};

AtStart range_at(const std::vector<Start>& starts, const Enclosure& values) {
  AtStart range{values[starts.front().state], values[starts.front().state]};
  for (const Start& start : starts) {
    const auto [lower, upper] = values[start.state];
    range.least = {std::min(range.least.lower, lower), std::min(range.least.upper, upper)};
    range.greatest = {std::max(range.greatest.lower, lower), std::max(range.greatest.upper, upper)};
  }
  return range;
}

AtStart number_at_start(const Model& model, const Enclosure& values) {
  const AtStart range = range_at(model.starts, values);
  if (model.starts_are_alternatives || !range.varies()) return range;
  Bounds mean;
  for (const Start& start : model.starts) {
    mean.lower += start.probability * values.lower[start.state];
    mean.upper += start.probability * values.upper[start.state];
  }
  return {mean, mean};
}

/// One property on one model.
class Checking {
 public:
  Checking(const Model& model, const Expr& tree, const CheckSettings& settings)
      : model_(model), tree_(tree), settings_(settings) {
    if (model.mdp.transition_count() <= small_model_transitions) {
      settings_.precision = std::min(settings.precision, fine_precision);
    }
    if (is_quantitative(tree->op)) {
      top_ = compile_operator(tree, settings.rewards, &model);
    }
    focus_ = {StateSet(model.mdp.state_count()), model.starts.size() > 1 && !model.starts_are_alternatives};
    for (const Start& start : model.starts) focus_.states[start.state] = true;
  }

  Answer run() && {
    Evaluator evaluator(model_, settings_, Evaluator::Mode::tried);
    const Evaluator::Outcome outcome = evaluate(evaluator);
    for (const std::string& note : evaluator.notes()) {
      if (!std::ranges::contains(answer_.notes, note)) answer_.notes.push_back(note);
    }
    if (top_ && top_->threshold) answer_.threshold = top_->threshold->value;
    if (!outcome.truth.lower.empty()) answer_.truth = range_at(model_.starts, outcome.truth).least.lower != 0;
    if (!outcome.number.lower.empty()) report_number(number_at_start(model_, outcome.number));
    if (misses_one()) report_shortfall(evaluator);
    if (model_.unknown.exists()) cover_untried_inputs();
    return std::move(answer_);
  }

 private:
  Evaluator::Outcome evaluate(Evaluator& evaluator) const {
    if (top_) return evaluator.evaluate(*top_, focus_);
    Evaluator::Outcome outcome;
    (tree_->type == Type::boolean ? outcome.truth : outcome.number) = evaluator.evaluate(tree_, focus_);
    return outcome;
  }

  void report_number(const AtStart& number) {
    // A threshold must hold in every initial state, so the worst one gives the value.
    const bool wants_least =
        top_ && (top_->threshold ? !top_->threshold->is_upper : top_->direction == Direction::minimum);
    const Bounds bounds = wants_least ? number.least : number.greatest;
    answer_.value = plainest(bounds);
    answer_.bounds = number.hull();
    if (std::isnan(*answer_.value)) {
      answer_.notes.emplace_back("The result is not a number, as with 0/0 or infinity minus infinity.");
    } else if (number.varies()) {
      answer_.notes.push_back(fmt::format(
          "The {} initial states have values from {} to {}; the {} is shown. A filter can pick another.",
          model_.starts.size(), plainest(number.least), plainest(number.greatest),
          wants_least ? "least" : "greatest"));
    } else if (tree_->op == Op::filter && tree_->name == "range") {
      answer_.value = bounds.upper;
      answer_.notes.emplace_back("The range is given by the bounds; its upper end is shown.");
    } else if (bounds.upper - bounds.lower >
               2 * std::max(settings_.precision, default_precision) * std::abs(bounds.lower)) {
      answer_.notes.push_back(
          fmt::format("The value could only be narrowed to between {} and {}.", bounds.lower, bounds.upper));
    }
  }

  bool misses_one() const {
    if (answer_.threshold != 1 || top_->is_reward() || answer_.bounds.upper < 1 - default_precision)
      return false;
    return *answer_.truth != top_->threshold->is_met_by(1);
  }

  void report_shortfall(Evaluator& evaluator) {
    const Application application{*top_, model_, evaluator.label(top_->formula)};
    const Enclosure failure = operator_bounds(application, focus_, default_precision, Event::failing);
    const Bounds bounds = range_at(model_.starts, failure).greatest;
    if (bounds.lower > 0) answer_.shortfall = plainest(bounds);
  }

  void cover_untried_inputs() {
    Evaluator evaluator(model_, settings_, Evaluator::Mode::cautious);
    const Evaluator::Outcome outcome = evaluate(evaluator);
    bool matter = false;
    if (answer_.value) {
      const Bounds wide = number_at_start(model_, outcome.number).hull();
      const double slack = 2 * default_precision * std::abs(*answer_.value);
      matter = wide.lower < answer_.bounds.lower - slack || wide.upper > answer_.bounds.upper + slack;
      answer_.bounds = {std::min(answer_.bounds.lower, wide.lower),
                        std::max(answer_.bounds.upper, wide.upper)};
    }
    if (answer_.truth && (matter || !answer_.value)) {
      const Bounds truth = range_at(model_.starts, outcome.truth).least;
      if (truth.lower != truth.upper) {
        answer_.notes.emplace_back(
            "This goes by the inputs that were tried; those never tried could change it.");
        return;
      }
    }
    if (matter)
      answer_.notes.emplace_back(
          "The value goes by the inputs that were tried; the bounds allow for the others.");
  }

  const Model& model_;
  const Expr& tree_;
  CheckSettings settings_;
  std::optional<Compiled> top_;
  Focus focus_;
  Answer answer_;
};

}  // namespace

Answer check(const Model& model, const Property& property, const CheckSettings& settings) {
  const Expr tree = resolve(property.tree, model);
  require_shown(tree, model);
  require_rewards_to_apply(tree, settings.rewards, model);
  return Checking(model, tree, settings).run();
}

std::optional<Controller> extreme_controller(const Model& model, const Property& property,
                                             const CheckSettings& settings,
                                             std::optional<std::size_t> most_transitions) {
  if (!is_quantitative(property.tree->op)) return std::nullopt;
  const Query query(property, settings.rewards, &model);
  if (query.compiled().has_time_bound()) return make_timed_controller(query, model, settings.precision);
  if (query.is_long_run()) {
    const Objective product =
        explore_product(apply_operator(query.compiled(), model, Untried::ignored), model.starts);
    std::vector<double> exit_rate;
    for (std::size_t at = 0; model.is_timed() && at < product.model_state.size(); ++at) {
      exit_rate.push_back(model.exit_rate[product.model_state[at]]);
    }
    return make_controller(
        query, model, product,
        solve_long_run(product.mdp, product.reward, product.direction, settings.precision, exit_rate));
  }
  Application application = apply_operator(query.compiled(), model, Untried::ignored);
  application.most_transitions = most_transitions.value_or(application.most_transitions);
  Objective objective;
  try {
    objective = make_objective(application, model.starts);
  } catch (const ProductTooLarge&) {
    if (most_transitions) return std::nullopt;
    throw;
  }
  const Solution solution = solve(property_problem(objective), settings.precision, Wanted::choices_too);
  const auto is_unknown = [&](const Start& start) {
    return solution.lower[start.state] == -infinity && solution.upper[start.state] == infinity;
  };
  if (std::ranges::any_of(objective.starts, is_unknown)) return std::nullopt;
  return make_controller(query, model, objective, solution);
}

}  // namespace assay

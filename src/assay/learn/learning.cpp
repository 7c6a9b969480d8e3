#include "assay/learn/learning.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "assay/base/error.hpp"
#include "assay/check/controller.hpp"
#include "assay/language/property.hpp"
#include "assay/learn/endings.hpp"
#include "assay/learn/measurements.hpp"
#include "assay/learn/posterior/estimation.hpp"
#include "assay/learn/posterior/refutation.hpp"
#include "assay/learn/rates.hpp"
#include "assay/learn/seen.hpp"
#include "assay/learn/silent/outcome.hpp"
#include "assay/system/play.hpp"

namespace assay {
namespace {

/// Enough for the median and for the tails of a 95% interval.
constexpr std::size_t posterior_draws = 160;
/// A batch is sized at no more than one part in this many of what is left. The last ones are then small, and
/// can try the inputs of states that were found late.
constexpr std::size_t closing_batches = 5;
/// The graph is reviewed for the last time when what is left is this share of what is spent. Its new states
/// then have time to be tried. Any sooner, and hidden progress would be unrolled less far.
constexpr double closing_share = 0.25;
/// Up to so many steps, a plan is often found wrong by its first runs, and planning is cheap.
constexpr std::size_t quick_planning_steps = 20'000;
/// Planning takes time for each row of the hypothesis, so a batch has at least a step for this many.
constexpr std::size_t rows_per_step = 4;
/// The history gains a point when the data has grown by this factor.
constexpr double history_growth = 1.4;
/// A cause of width, such as untried inputs, is mentioned if it makes up this share of an interval.
constexpr double notable_share = 0.25;

std::size_t learning_batch(std::size_t steps) {
  return batch_steps(steps) / (steps < quick_planning_steps ? 2 : 1);
}

Estimate to_estimate(const ValueEstimate& estimate) {
  return {estimate.value, estimate.lower, estimate.upper};
}

void add_reason(std::string_view reason, Result& result) {
  result.reason += result.reason.empty() ? "" : " ";
  result.reason += reason;
}

class Learning final : public Inquiry {
 public:
  Learning(const Alphabet& alphabet, Questions questions, Terms terms, std::unique_ptr<Merger> merger,
           std::unique_ptr<Design> design, TestRuns test, bool wants_rates)
      : questions_(std::move(questions)),
        terms_(std::move(terms)),
        learner_(alphabet, std::move(merger)),
        design_(std::move(design)),
        test_(std::move(test)),
        wants_rates_(wants_rates),
        histories_(questions_.queries.size()) {}

  void observe(const Run& run, std::span<const Stake> /*stakes*/) override {
    if (!run.died) return learner_.add(run);
    // The model shows a death as a state that is never left.
    const Alphabet& alphabet = learner_.alphabet();
    Run shown{.initial = run.initial, .steps = run.steps, .measured = run.measured};
    if (run.unanswered.exists()) shown.steps.push_back({run.unanswered, alphabet.outputs.find(died_reply)});
    add_dead_end(shown, alphabet);
    learner_.add(shown);
    has_deaths_ = true;
  }

  std::vector<Experiment> plan(const Allowance& allowance, Random& random) override {
    require_directions();
    const std::size_t steps = learner_.runs().step_count();
    if (steps > history_growth * recorded_at_) record_history();
    if (design_->learns_from_each_run()) {
      if (allowance.runs_pending > 0) return {};
      return design_->plan(learner_, {0, allowance.least_runs, terms_.run_length}, random);
    }
    const double resets = learner_.runs().run_count() / std::max<double>(steps, 1);
    const auto left = static_cast<std::size_t>(allowance.steps_left /
                                               std::lerp(1.0, std::max(terms_.costs.reset, 1.0), resets));
    if (left < closing_share * steps) learner_.wind_up();
    const std::size_t share = std::min(learning_batch(steps), left / closing_batches);
    const double spent = steps / (1.0 + steps + left);
    const BatchSize size{std::max(share, least_batch_), allowance.least_runs, terms_.run_length, spent,
                         terms_.costs.reset};
    return design_->plan(learner_, size, random);
  }

  Progress progress() const override { return progress_; }

  Findings conclude() override {
    require_directions();
    Findings findings{.confidence = terms_.confidence,
                      .measurements = summarise_measurements(learner_.runs(), learner_.alphabet())};
    for (const auto& query : questions_.queries) {
      Result& result = findings.results.emplace_back(query->text(), query->name());
      if (query->threshold()) result.threshold = query->threshold()->value;
    }
    if (learner_.hypothesis().starts.empty()) return findings;
    const Hypothesis pooled = learner_.final_hypothesis();

    const auto apart = [&](TriedRow tried) { return outputs_apart(pooled, learner_.runs(), tried); };
    const Hypothesis likeliest = terms_.has_system ? pooled : apart(TriedRow::pooled_counts);
    LabelledModel labelled = labelled_model(likeliest, learner_.alphabet(), questions_.labels);
    count_seen(labelled.model, learner_.runs());
    const RowDraws rows = draws_of(likeliest);
    for (std::size_t query = 0; query < findings.results.size(); ++query)
      answer(*questions_.queries[query], likeliest, labelled, rows, findings.results[query]);
    if (!terms_.has_system && likeliest.state_count > pooled.state_count) {
      const Hypothesis seen = apart(TriedRow::own_counts);
      labelled = labelled_model(seen, learner_.alphabet(), questions_.labels);
      cover(seen, labelled, findings.results);
    }
    if (!findings.results.empty()) allow_for_refutation(pooled, findings.results);
    for (std::size_t query = 0; query < findings.results.size(); ++query) {
      Result& result = findings.results[query];
      if (has_deaths_) allow_for_deaths(*questions_.queries[query], pooled, result);
      result.history = histories_[query];
      result.history.push_back({learner_.runs().step_count(), *result.estimate});
    }
    mark_ends(test_.runs, test_.alphabet, learner_.alphabet());
    if (!test_.runs.empty()) findings.fit = fit_of(labelled.model, test_);
    if (wants_rates_) findings.notes.append_range(add_rates(labelled.model, learner_.runs()));
    findings.model = std::make_shared<const Model>(std::move(labelled.model));
    return findings;
  }

 private:
  void require_directions() const {
    for (const auto& query : questions_.queries) {
      if (!query->needs_chain() || learner_.alphabet().inputs.size() < 2) continue;
      throw InputError("the value of " + query->text() +
                       " depends on the inputs: ask for its minimum or maximum, as in " +
                       (query->is_reward() ? "Rmax=?" : "Pmax=?") + ", or give a [[--workload]]");
    }
  }

  void record_history() {
    recorded_at_ = learner_.runs().step_count();
    const Hypothesis& hypothesis = learner_.hypothesis();
    const LabelledModel labelled = labelled_model(hypothesis, learner_.alphabet(), questions_.labels);
    for (std::size_t query = 0; query < histories_.size(); ++query) {
      const ValueEstimate rough =
          rough_value(hypothesis, labelled, *questions_.queries[query], terms_.confidence);
      histories_[query].push_back({recorded_at_, to_estimate(rough)});
    }
    least_batch_ = std::max(learning_batch(0), hypothesis.rows.size() / rows_per_step);
    progress_.states = labelled.state.size();
    if (!histories_.empty()) progress_.estimate = histories_.front().back().estimate;
  }

  void allow_for_refutation(const Hypothesis& hypothesis, std::vector<Result>& results) const {
    const Refutation refutation(hypothesis, learner_.runs(), learner_.alphabet());
    for (const auto [query, result] : std::views::zip(questions_.queries, results)) {
      Estimate& estimate = *result.estimate;
      for (const auto [value, reason] : refutation.possibilities(*query)) {
        const double beyond = std::max(estimate.lower - value, value - estimate.upper);
        if (beyond > notable_share * (estimate.upper - estimate.lower)) add_reason(reason, result);
        estimate.lower = std::min(estimate.lower, value);
        estimate.upper = std::max(estimate.upper, value);
      }
    }
  }

  /// A run that died might have gone either way.
  void allow_for_deaths(const Query& query, const Hypothesis& hypothesis, Result& result) const {
    Estimate& estimate = *result.estimate;
    add_reason("The interval covers whatever the runs that died would have gone on to do.", result);
    if (query.is_reward()) {
      estimate = {estimate.value, std::isfinite(estimate.lower) ? estimate.lower : 0, HUGE_VAL};
      return;
    }
    const std::string bound = query.steps_to_decide() ? "<=" + std::to_string(*query.steps_to_decide()) : "";
    const Query dying(parse_property("Pmax=? [ F" + bound + " \"" + std::string(died_reply) + "\" ]"));
    const double chance = estimate_value(hypothesis, labelled_model(hypothesis, learner_.alphabet()),
                                         draws_of(hypothesis), dying, terms_.confidence)
                              .upper;
    estimate.lower = std::max(estimate.lower - chance, 0.0);
    estimate.upper = std::min(estimate.upper + chance, 1.0);
  }

  RowDraws draws_of(const Hypothesis& hypothesis) const {
    Random random(terms_.seed, learner_.runs().step_count());
    return questions_.queries.empty() ? RowDraws() : draw_pooled_rows(hypothesis, posterior_draws, random);
  }

  /// Pooling gives the best value, but recorded runs alone may not let it narrow an interval.
  void cover(const Hypothesis& seen, const LabelledModel& labelled, std::vector<Result>& results) const {
    const RowDraws rows = draws_of(seen);
    for (std::size_t query = 0; query < results.size(); ++query) {
      const ValueEstimate own =
          estimate_value(seen, labelled, rows, *questions_.queries[query], terms_.confidence);
      Estimate& estimate = *results[query].estimate;
      estimate.lower = std::min(estimate.lower, own.lower);
      estimate.upper = std::max(estimate.upper, own.upper);
    }
  }

  void answer(const Query& query, const Hypothesis& hypothesis, const LabelledModel& labelled,
              const RowDraws& rows, Result& result) const {
    const Alphabet& alphabet = learner_.alphabet();
    Race race;
    if (const auto silence = find_silence(hypothesis, alphabet.outputs.size()))
      race = race_for(query, hypothesis, *silence, learner_.runs(), alphabet);
    const auto [estimate, winner] = outcome_of(
        race, query, estimate_value(hypothesis, labelled, rows, query, terms_.confidence, &learner_.runs()),
        normal_reach(terms_.confidence));
    result.estimate = to_estimate(estimate);
    if (estimate.untried_width > notable_share * (estimate.upper - estimate.lower)) {
      result.reason = "The interval is wide because some inputs were never tried in some states.";
    }
    if (winner == 0) {
      give_strategy(query, hypothesis, labelled, rows, result);
    } else {
      give_routine(query, race.contenders[winner].graph, result);
    }
  }

  void give_routine(const Query& query, const Hypothesis& graph, Result& result) const {
    const Model model = labelled_model(graph, learner_.alphabet(), questions_.labels).model;
    const Objective objective = query.objective(model);
    Controller controller = make_controller(query, model, objective, solve(objective));
    result.strategy = std::make_shared<const Strategy>(std::move(controller.strategy));
    // With recorded runs alone, it might take a step that is only pooled from other states.
    if (terms_.has_system) result.example_run = std::move(controller.example_run);
  }

  static void give_strategy(const Query& query, const Hypothesis& hypothesis, const LabelledModel& labelled,
                            const RowDraws& rows, Result& result) {
    std::vector<double> chances;
    chances.reserve(labelled.edge.size());
    for (const std::uint32_t edge : labelled.edge) {
      chances.push_back(edge == LabelledModel::no_edge ? 1 : rows.mean[edge]);
    }
    Objective objective = query.objective(labelled.model);
    set_probabilities(objective, chances);
    const Solution solution = wary_solution(hypothesis, labelled, rows, objective);
    Controller controller = make_controller(query, labelled.model, objective, solution);
    result.strategy = std::make_shared<const Strategy>(std::move(controller.strategy));
    if (std::ranges::contains(labelled.model.counts, 0U)) {
      // The example takes no step that is only pooled from other states.
      for (std::size_t at = 0; at < chances.size(); ++at) {
        if (labelled.model.counts[at] == 0) chances[at] = 0;
      }
      set_probabilities(objective, chances);
      controller = make_controller(query, labelled.model, objective, solution);
    }
    result.example_run = std::move(controller.example_run);
  }

  Questions questions_;
  Terms terms_;
  Learner learner_;
  std::unique_ptr<Design> design_;
  TestRuns test_;
  bool wants_rates_;
  std::vector<std::vector<EstimateAt>> histories_;  ///< By query.
  std::size_t recorded_at_ = 0;
  std::size_t least_batch_ = learning_batch(0);
  Progress progress_;
  bool has_deaths_ = false;
};

}  // namespace

std::unique_ptr<Inquiry> learning_inquiry(const Alphabet& alphabet, Questions questions, Terms terms,
                                          std::unique_ptr<Merger> merger, std::unique_ptr<Design> design,
                                          TestRuns test, bool wants_rates) {
  return std::make_unique<Learning>(alphabet, std::move(questions), std::move(terms), std::move(merger),
                                    std::move(design), std::move(test), wants_rates);
}

}  // namespace assay

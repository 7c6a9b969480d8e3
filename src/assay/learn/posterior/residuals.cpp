#include "assay/learn/posterior/residuals.hpp"

#include <algorithm>
#include <cmath>

#include "assay/mdp/induction.hpp"

namespace assay {
namespace {

/// A run is followed until its inputs have given away this share of the value, or of one less a probability.
constexpr double tolerated_regret = 0.05;
/// The most pairs of a state and a time whose values are kept.
constexpr std::size_t most_stage_values = 20'000'000;

ValueFunction values_of(const Objective& objective, const Solution& solution) {
  if (objective.horizon) {
    return evaluate({objective.mdp, *objective.horizon, objective.reward, objective.payoff},
                    [&](StateId state, std::uint32_t time) {
                      return objective.settled[state] ? ChoiceId() : solution.choice(state, time);
                    });
  }
  ValueFunction values(objective.mdp.state_count(), 0);
  for (const StateId state : objective.mdp.states()) values.at(0)[state] = solution.value(state);
  return values;
}

/// Follows all runs in step. One that ends or strays leaves its weight to the others in its state, as in
/// Kaplan and Meier's estimate.
class Cohort {
 public:
  Cohort(const Hypothesis& hypothesis, const RunStore& runs, const Objective& objective,
         const Solution& solution)
      : hypothesis_(hypothesis),
        objective_(objective),
        solution_(solution),
        values_(values_of(objective, solution)),
        cells_(objective.mdp.state_count()),
        slope_(hypothesis.edges.size()),
        chance_(hypothesis.edges.size()) {
    const double value = values_.after_reset(objective.starts);
    tolerance_ = tolerated_regret * (objective.reward.empty() ? std::min(value, 1 - value) : std::abs(value));
    for (std::size_t run = 0; run < runs.run_count(); ++run) {
      const Hypothesis::Edge* start = hypothesis.find_start(runs[run].initial);
      const StateId state = objective.starts[start - hypothesis.starts.data()].state;
      members_.push_back({runs[run].steps, state, 1.0 / runs.run_count()});
    }
  }

  Residual follow() && {
    for (std::uint32_t time = 0; !members_.empty() && time != objective_.horizon; ++time) advance(time);
    for (const Hypothesis::Row& row : hypothesis_.rows) {
      for (const std::size_t edge : row.edge_indices()) {
        found_.shared_variance += chance_[edge] * slope_[edge] * slope_[edge] / row.total;
        found_.expected += slope_[edge] * hypothesis_.edges[edge].count / row.total;
      }
    }
    return found_;
  }

 private:
  struct Member {
    std::span<const Step> ahead;
    StateId state;
    double weight = 0;
    double regret = 0;
    ChoiceId choice;  ///< Its next, or nothing if it goes no further.
  };
  /// The weight in one state, and how much of it goes on.
  struct Cell {
    double arrived = 0;
    double going = 0;
  };

  void advance(std::uint32_t time) {
    for (Member& member : members_) cells_[member.state] = {};
    for (Member& member : members_) {
      choose(member, time);
      cells_[member.state].arrived += member.weight;
      if (member.choice.exists()) cells_[member.state].going += member.weight;
    }
    for (const Member& member : members_) {
      if (cells_[member.state].going > 0 || is_finished(objective_, solution_, member.state)) continue;
      found_.unplayed += member.weight;
      if (!member.ahead.empty()) found_.strayed += member.weight;
    }
    std::erase_if(members_, [](const Member& member) { return !member.choice.exists(); });
    double weights = 0;
    double squares = 0;
    for (Member& member : members_) {
      member.weight *= cells_[member.state].arrived / cells_[member.state].going;
      weights += member.weight;
      squares += member.weight * member.weight;
      take_step(member, values_.at(time + 1));
    }
    if (weights > 0) found_.run_share = std::max(found_.run_share, squares / weights);
  }

  void choose(Member& member, std::uint32_t time) const {
    member.choice = {};
    while (!member.ahead.empty() && member.ahead.front().output == disabled_output)
      member.ahead = member.ahead.subspan(1);
    if (member.ahead.empty() || objective_.settled[member.state]) return;
    const StateId state = objective_.model_state[member.state];
    if (!state.exists() || hypothesis_.find_edge(state, member.ahead.front()) == nullptr) return;
    for (const ChoiceId choice : objective_.mdp.choices(member.state)) {
      if (objective_.model_choice[choice] !=
          ChoiceId(hypothesis_.row_index(state, member.ahead.front().input)))
        continue;
      const double reward = objective_.reward.empty() ? 0 : objective_.reward[choice];
      const double worth = reward + expectation(objective_.mdp, choice, values_.at(time + 1));
      member.regret += std::abs(values_.at(time)[member.state] - worth);
      if (member.regret <= tolerance_ + 1e-9) member.choice = choice;
    }
  }

  void take_step(Member& member, const double* later) {
    const Mdp& mdp = objective_.mdp;
    const double expected = expectation(mdp, member.choice, later);
    for (const std::size_t transition : mdp.transitions(member.choice)) {
      const std::uint32_t edge = objective_.model_transition[transition];
      const double surprise = member.weight * (later[mdp.target[transition]] - expected);
      found_.variance += mdp.probability[transition] * surprise * surprise;
      slope_[edge] += surprise;
      chance_[edge] = mdp.probability[transition];
      if (hypothesis_.edges[edge].output != member.ahead.front().output) continue;
      found_.mean += surprise;
      member.state = mdp.target[transition];
    }
    member.ahead = member.ahead.subspan(1);
  }

  const Hypothesis& hypothesis_;
  const Objective& objective_;
  const Solution& solution_;
  ValueFunction values_;
  double tolerance_ = 0;
  std::vector<Member> members_;
  std::vector<Cell> cells_;     ///< By state.
  std::vector<double> slope_;   ///< By edge: the derivative of the value by its probability.
  std::vector<double> chance_;  ///< By edge.
  Residual found_;
};

}  // namespace

Residual residual_of(const Hypothesis& hypothesis, const RunStore& runs, const Objective& objective,
                     const Solution& solution) {
  if (objective.horizon.value_or(0) * objective.mdp.state_count() > most_stage_values) return {.unplayed = 1};
  Residual found = Cohort(hypothesis, runs, objective, solution).follow();
  if (objective.complemented) {
    found.mean = -found.mean;
    found.expected = -found.expected;
  }
  return std::isfinite(found.mean + found.variance) ? found : Residual{.unplayed = 1};
}

}  // namespace assay

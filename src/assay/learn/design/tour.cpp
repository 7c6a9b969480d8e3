#include "assay/learn/design/tour.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace assay {
namespace {

/// Rounds of mirror ascent, and in each the sweeps that bring visits and values up to date.
constexpr int rounds = 24;
constexpr int sweeps = 4;
/// No input is ever ruled out, so a run that takes it is this much rarer than one that takes the best.
constexpr double least_odds = 1e-3;
/// Runs may be longer by this for each level of depth.
constexpr double steps_per_level = 4;
/// The chance that planning gives an untried input of leaving the state as it is; else the run ends.
constexpr double untried_stay = 0.5;
/// An outcome that its row gives half the time is left nearly no rarity.
constexpr double rarity_steepness = 8;

/// Mirror ascent on the chances of inputs and resets. A step is charged the mean reward per step, so a run
/// ends where a fresh start is worth more.
class Planner {
 public:
  Planner(const Hypothesis& hypothesis, const Wants& wants, double steps, const Gait& gait)
      : hypothesis_(hypothesis),
        wants_(wants),
        steps_(steps),
        gait_(gait),
        go_on_(1 - 1 / (gait.mean_run + steps_per_level * std::ranges::max(depths_of(hypothesis)))),
        share_(hypothesis.rows.size(), 0.95 / hypothesis.input_count),
        stay_(hypothesis.rows.size()),
        reward_(hypothesis.rows.size()),
        inflow_(hypothesis.state_count),
        visits_(hypothesis.state_count),
        value_(hypothesis.state_count) {
    double runs = 0;
    for (const Hypothesis::Edge& start : hypothesis.starts) runs += start.count;
    for (const Hypothesis::Edge& start : hypothesis.starts) inflow_[start.to] += start.count / runs;
    for (std::size_t row = 0; row < hypothesis.rows.size(); ++row) add_moves(row);
  }

  Tour plan() && {
    for (int round = 0; round < rounds; ++round) {
      update_visits();
      update_rewards();
      update_values();
      improve(gait_.stride / std::sqrt(round + 1));
    }
    update_visits();
    Tour tour{.share = share_, .run_steps = run_steps()};
    for (std::size_t row = 0; row < share_.size(); ++row)
      tour.frequency.push_back(taken(row) / tour.run_steps);
    for (const StateId state : hypothesis_.states()) {
      double going = 0;
      for (const std::size_t row : rows_of(state)) going += share_[row];
      for (const std::size_t row : rows_of(state)) tour.share[row] /= going;
      tour.stop.push_back(1 - go_on_ * going);
    }
    return tour;
  }

 private:
  struct Move {
    StateId to;
    double chance = 0;
  };

  Indices<std::size_t> rows_of(StateId state) const {
    return {state * hypothesis_.input_count, (state + 1) * hypothesis_.input_count};
  }
  std::span<const Move> moves_of(std::size_t row) const {
    return std::span(moves_).subspan(first_move_[row], first_move_[row + 1] - first_move_[row]);
  }

  void add_moves(std::size_t index) {
    const Hypothesis::Row& row = hypothesis_.rows[index];
    if (row.total == 0) stay_[index] = row.is_untried() ? untried_stay : 1;
    for (const Hypothesis::Edge& edge : hypothesis_.edges_of(row)) {
      const double chance = static_cast<double>(edge.count) / row.total;
      if (edge.to == hypothesis_.state_of(index)) {
        stay_[index] += chance;
      } else {
        const double rarity = std::pow(1 - (edge.count + 1.0) / (row.total + 1), rarity_steepness);
        const double distrust = std::pow(gait_.trusted_count / edge.count, 2) * rarity;
        moves_.push_back({edge.to, chance / (1 + distrust)});
      }
    }
    first_move_.push_back(moves_.size());
  }

  double chance_of_leaving(StateId state) const {
    double staying = 0;
    for (const std::size_t row : rows_of(state)) staying += share_[row] * stay_[row];
    return 1 - go_on_ * staying;
  }

  /// Gauss-Seidel sweeps that push each state's change in visits on to its successors.
  void update_visits() {
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (const StateId state : hypothesis_.states()) {
        const double visits = std::max(inflow_[state], 0.0) / chance_of_leaving(state);
        send(state, visits - visits_[state]);
        visits_[state] = visits;
      }
    }
  }

  void send(StateId state, double visits) {
    for (const std::size_t row : rows_of(state)) {
      for (const Move& move : moves_of(row)) inflow_[move.to] += visits * go_on_ * share_[row] * move.chance;
    }
  }

  double taken(std::size_t row) const { return visits_[hypothesis_.state_of(row)] * go_on_ * share_[row]; }

  double run_steps() const {
    double steps = 1;
    for (std::size_t row = 0; row < share_.size(); ++row) steps += taken(row);
    return steps;
  }

  /// In units of the mean reward per step, less the charge of one.
  void update_rewards() {
    const double length = run_steps();
    double mean = 0;
    for (std::size_t row = 0; row < share_.size(); ++row) {
      const double frequency = taken(row) / length;
      reward_[row] = wants_.next_sample(row, steps_ * frequency);
      mean += frequency * reward_[row];
    }
    for (double& reward : reward_) reward = mean > 0 ? reward / mean - 1 : 0;
  }

  /// Without what staying is worth.
  double worth_of(std::size_t row) const {
    double worth = reward_[row];
    for (const Move& move : moves_of(row)) worth += move.chance * value_[move.to];
    return worth;
  }

  void update_values() {
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t state = value_.size(); state-- > 0;) {
        double worth = 0;
        for (const std::size_t row : rows_of(StateId(state))) worth += share_[row] * worth_of(row);
        value_[state] = go_on_ * worth / chance_of_leaving(StateId(state));
      }
    }
  }

  void improve(double stride) {
    std::vector<double> advantage(hypothesis_.input_count + 1);
    std::vector<double> odds(advantage.size());
    for (const StateId state : hypothesis_.states()) {
      const Indices<std::size_t> rows = rows_of(state);
      const double mean = value_[state] / go_on_;
      advantage.back() = -mean;
      odds.back() = 1;
      for (std::size_t input = 0; input < rows.size(); ++input) {
        advantage[input] = worth_of(rows[input]) + stay_[rows[input]] * value_[state] - mean;
        odds[input] = share_[rows[input]];
        odds.back() -= odds[input];
      }
      const double scale = std::max(1.0, std::ranges::max(advantage));
      for (std::size_t option = 0; option < odds.size(); ++option) {
        odds[option] *= std::exp(stride * std::max(advantage[option] / scale, -1.0));
      }
      const double floor = least_odds * std::ranges::max(odds);
      for (double& option : odds) option = std::max(option, floor);
      const double total = std::accumulate(odds.begin(), odds.end(), 0.0);
      send(state, -visits_[state]);
      for (std::size_t input = 0; input < rows.size(); ++input) share_[rows[input]] = odds[input] / total;
      send(state, visits_[state]);
    }
  }

  const Hypothesis& hypothesis_;
  const Wants& wants_;
  double steps_;
  const Gait& gait_;
  double go_on_;
  std::vector<double> share_;  ///< By row. What a state's rows leave over is its chance of a reset.
  std::vector<double> stay_;   ///< By row: the chance of not leaving the state.
  std::vector<Move> moves_;
  std::vector<std::size_t> first_move_{0};
  std::vector<double> reward_;
  std::vector<double> inflow_;
  std::vector<double> visits_;  ///< By state, in one run.
  std::vector<double> value_;
};

}  // namespace

Tour plan_tour(const Hypothesis& hypothesis, const Wants& wants, double steps, const Gait& gait) {
  return Planner(hypothesis, wants, steps, gait).plan();
}

}  // namespace assay

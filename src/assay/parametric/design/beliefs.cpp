#include "assay/parametric/design/beliefs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace assay {
namespace {

/// Past the first number, a pair is taken for the first with its support. Past the second, runs end there.
constexpr std::size_t most_pairs = 600;
constexpr std::size_t most_supports = 20'000;
/// How finely pairs are told apart: by the root of the mean belief, and by the difference in units of that
/// between the probabilities.
constexpr double belief_cells = 12;
constexpr double difference_cells = 3;

using Masses = std::array<double, 2>;
using BeliefPair = std::map<StateId, Masses>;

double distance_term(const Masses& chances) {
  const double mean = (chances[0] + chances[1]) / 2;
  return mean > 0 ? std::pow(chances[0] - chances[1], 2) / mean : 0;
}

class BeliefBuilder {
 public:
  BeliefBuilder(const Study& study, std::span<const double> one, std::span<const double> other)
      : model_(study.model()), observer_(study.observer()), values_{one, other} {
    for (const FunctionId function : model_.probability)
      unit_ = std::max(unit_, std::abs(one[function] - other[function]));
  }

  BeliefMdp build() && {
    const std::vector<Start>& starts = model_.model.starts;
    for (const Start& start : starts)
      built_.starts.push_back({reach({{start.state, {1, 1}}}), 1 / static_cast<double>(starts.size())});
    for (std::size_t at = 0; at < pairs_.size(); ++at) {
      const BeliefPair pair = std::move(pairs_[at]);
      for (const InputId input : observer_.alphabet().inputs.ids()) add_choice(pair, input);
      if (built_.mdp.choice_count() == built_.mdp.first_choice.back()) end_choice(InputId(), 0);
      built_.mdp.end_state();
    }
    return std::move(built_);
  }

 private:
  StateId reach(BeliefPair pair) {
    std::vector<std::int64_t> key;
    for (const auto& [state, masses] : pair) key.push_back(static_cast<std::int64_t>(state));
    auto& alike = numbers_[key];
    if (!alike.first.exists() && pairs_.size() >= most_supports) return {};
    key.clear();
    for (const auto& [state, masses] : pair) {
      key.push_back(std::llround(belief_cells * std::sqrt((masses[0] + masses[1]) / 2)));
      key.push_back(std::llround(difference_cells * (masses[0] - masses[1]) / unit_));
    }
    if (const auto known = alike.second.find(key); known != alike.second.end()) return known->second;
    if (pairs_.size() >= most_pairs && alike.first.exists()) return alike.first;
    const StateId fresh(pairs_.size());
    if (!alike.first.exists()) alike.first = fresh;
    built_.shown.push_back(observer_.shown(pair.begin()->first));
    pairs_.push_back(std::move(pair));
    return alike.second[key] = fresh;
  }

  /// A refusal tells something too, but no strategy follows it.
  void add_choice(const BeliefPair& pair, InputId input) {
    const Mdp& mdp = model_.model.mdp;
    std::map<OutputId, BeliefPair> after;
    Masses refused{};
    for (const auto& [state, masses] : pair) {
      const ChoiceId choice = observer_.choice(state, input);
      for (std::size_t side = 0; side < 2; ++side) {
        refused[side] += choice.exists() ? 0 : masses[side];
        for (const std::size_t transition :
             choice.exists() ? mdp.transitions(choice) : Indices<std::size_t>{}) {
          const StateId target = mdp.target[transition];
          after[observer_.shown(target)][target][side] +=
              masses[side] * values_[side][model_.probability[transition]];
        }
      }
    }
    if (after.empty()) return;
    double separation = distance_term(refused);
    for (auto& [observation, next] : after) {
      Masses chances{};
      for (const auto& [state, masses] : next) chances = {chances[0] + masses[0], chances[1] + masses[1]};
      separation += distance_term(chances);
      if (!(chances[0] > 0 && chances[1] > 0)) continue;
      for (auto& [state, masses] : next) masses = {masses[0] / chances[0], masses[1] / chances[1]};
      if (const StateId to = reach(std::move(next)); to.exists())
        built_.mdp.add_transition(to, (chances[0] + chances[1]) / 2);
    }
    end_choice(input, separation);
  }

  void end_choice(InputId input, double separation) {
    built_.mdp.end_choice();
    built_.input.push_back(input);
    built_.separation.push_back(separation);
  }

  const ParametricModel& model_;
  const Observer& observer_;
  std::array<std::span<const double>, 2> values_;
  double unit_ = 1e-12;
  std::vector<BeliefPair> pairs_;
  /// By support: its first pair, and all by their cells.
  std::map<std::vector<std::int64_t>, std::pair<StateId, std::map<std::vector<std::int64_t>, StateId>>>
      numbers_;
  BeliefMdp built_;
};

}  // namespace

BeliefMdp belief_mdp(const Study& study, std::span<const double> one, std::span<const double> other) {
  return BeliefBuilder(study, one, other).build();
}

}  // namespace assay

#include "assay/blackbox/challenge.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/blackbox/places.hpp"
#include "assay/blackbox/pursuit.hpp"

namespace assay {
namespace {

/// Runs share a tour, so that planning stays cheap however long the batch. A batch rather falls short than
/// repeats a tour to no purpose.
constexpr std::size_t least_tours = 8;
constexpr std::size_t most_tours = 32;
/// Room for several sequences after the way to the deepest state.
constexpr std::uint32_t spare_steps = 22;
/// A secret that needs fewer tries than this from each run is rewarded only at some of the times. Otherwise a
/// tour would circle through it to the end.
constexpr double circling_tries = 2;
/// What a secret needs is a poor guess while it has few tries, so a batch adds at most as many again and
/// these.
constexpr double first_tries = 8;
/// Random steps after an untried input or a new output, to see where it leads.
constexpr std::uint32_t steps_after_surprise = 4;

/// A run that is to be finished gets room for a stall to show: so many times the longest wait that ended.
constexpr std::size_t finishing_room_factor = 3;
constexpr std::size_t least_finishing_room = 100;

/// Goes on for as long as the formula waits for something that the model expects to come.
ChoiceId finishing_choice(const Survey& survey, StateId state) {
  const Game& game = survey.game;
  const bool goes_on = game.is_waiting[state] && !game.is_final[state] && !game.is_dead_end[state] &&
                       survey.prospects.at(0)[state] < game.range.upper;
  return goes_on ? game.solution.choice(state, 0) : ChoiceId();
}

/// Dynamic programming over times and places: each try of a secret earns, and each step costs.
class SecretTour {
 public:
  SecretTour(const ContextCounts& counts, std::span<const OpenSecret> secrets, std::uint32_t length)
      : counts_(counts),
        places_(counts.game(), counts.histories()),
        mdp_(places_.mdp),
        length_(length),
        decisions_(length * mdp_.state_count()) {
    std::vector<Context> contexts;
    for (const OpenSecret& secret : secrets) {
      contexts.push_back(secret.context);
      needs_.push_back(std::min(secret.tries_needed, secret.tries + first_tries));
    }
    trying_ = places_.choices_trying(contexts);
  }

  /// Returns the mean cost of a run, or 0 if no secret is worth the price of the steps.
  double plan(double runs, Random& random) {
    std::vector<double> later(mdp_.state_count());
    std::vector<double> now(later.size());
    for (std::uint32_t time = length_; time-- > 0; now.swap(later)) {
      offer_rewards(runs, random);
      for (const StateId place : mdp_.states()) now[place] = decide(place, time, later);
    }
    double profit = 0;
    for (const Start& start : places_.starts) profit += start.probability * later[start.state];
    const double steps = count_visits();
    // The best price is what a step earns on average, the reset included.
    price_ = profit > 0 ? (profit + price_ * steps) / (steps + 1) : price_ / 8;
    return profit > 0 ? steps + 1 : 0;
  }

  /// How many runs of the latest plan meet the needs of the secrets that it mostly tries.
  double useful_runs() const {
    double tries = 0;
    double met = 0;
    for (std::size_t secret = 0; secret < needs_.size(); ++secret) {
      if (needs_[secret] <= 0) continue;
      const double visits = visits_to(secret);
      tries += visits;
      met += visits * visits / needs_[secret];
    }
    return met > 0 ? std::ceil(tries / met) : 1;
  }

  /// Takes what these runs of the latest plan will try off the needs, and returns how much that is.
  double commit(double runs) {
    double tries = 0;
    for (std::size_t secret = 0; secret < needs_.size(); ++secret) {
      const double useful = std::min(needs_[secret], runs * visits_to(secret));
      needs_[secret] -= useful;
      tries += useful;
    }
    return tries;
  }

  /// With a `finisher`, its best policy takes over where the tour would end.
  Strategy strategy(const Alphabet& alphabet, const Survey* finisher) const {
    const Decide decide = [&](HistoryId history, StateId state, std::uint32_t time) {
      const ChoiceId choice =
          time < length_ ? decisions_[slot(places_.find(history, state), time)] : ChoiceId();
      if (choice.exists()) return places_.game_choice[choice];
      return finisher != nullptr ? finishing_choice(*finisher, state) : choice;
    };
    return strategy_on(counts_.game(), alphabet, counts_.histories(), length_ + 1, decide);
  }

 private:
  std::size_t slot(StateId place, std::uint32_t time) const { return time * mdp_.state_count() + place; }

  double visits_to(std::size_t secret) const {
    double visits = 0;
    for (const ChoiceId choice : trying_[secret]) visits += visits_[choice];
    return visits;
  }

  void offer_rewards(double runs, Random& random) {
    rewards_.assign(mdp_.choice_count(), -price_);
    for (std::size_t secret = 0; secret < needs_.size(); ++secret) {
      if (needs_[secret] <= 0 || !random.chance((needs_[secret] + 1) / (runs * circling_tries))) continue;
      for (const ChoiceId choice : trying_[secret]) ++rewards_[choice];
    }
  }

  double decide(StateId place, std::uint32_t time, const std::vector<double>& later) {
    ChoiceId decision;
    double best = 0;
    for (const ChoiceId choice : mdp_.choices(place)) {
      double profit = rewards_[choice];
      for (const std::size_t transition : mdp_.transitions(choice))
        profit += mdp_.probability[transition] * later[mdp_.target[transition]];
      if (profit > best) {
        best = profit;
        decision = choice;
      }
    }
    decisions_[slot(place, time)] = decision;
    return best;
  }

  /// Returns the mean length of a run.
  double count_visits() {
    visits_.assign(mdp_.choice_count(), 0);
    std::vector<double> now(mdp_.state_count());
    std::vector<double> later(now.size());
    for (const Start& start : places_.starts) now[start.state] += start.probability;
    double steps = 0;
    for (std::uint32_t time = 0; time < length_; ++time, now.swap(later)) {
      for (const StateId place : mdp_.states()) {
        const double share = std::exchange(now[place], 0);
        const ChoiceId choice = decisions_[slot(place, time)];
        if (share == 0 || !choice.exists()) continue;
        steps += share;
        visits_[choice] += share;
        for (const std::size_t transition : mdp_.transitions(choice))
          later[mdp_.target[transition]] += share * mdp_.probability[transition];
      }
    }
    return steps;
  }

  const ContextCounts& counts_;
  Places places_;
  const Mdp& mdp_;
  std::uint32_t length_;
  std::vector<double> needs_;                  ///< By secret: the tries still wanted from this batch.
  std::vector<std::vector<ChoiceId>> trying_;  ///< By secret.
  double price_ = 1e-9;
  std::vector<ChoiceId> decisions_;
  std::vector<double> rewards_;  ///< By choice, less the price.
  std::vector<double> visits_;
};

std::uint32_t tour_length(const Game& game, std::span<const OpenSecret> secrets, const BatchSize& size) {
  std::uint32_t deepest = 0;
  for (const OpenSecret& secret : secrets) {
    if (secret.context.state.exists()) deepest = std::max(deepest, game.depth[secret.context.state]);
  }
  return std::min(deepest + deepest / 2 + spare_steps, size.run_length.value_or(UINT32_MAX));
}

/// The mean steps that it takes a run to come to its end, or nothing if runs are not to be finished.
std::optional<double> finishing_steps(const Survey& survey) {
  const Game& game = survey.game;
  if (!game.can_wait() || survey.crosses()) return std::nullopt;
  const double steps = traffic(game, game.solution, survey.chances, survey.prospects).steps;
  if (!game.objective.horizon) return steps;
  // Only the runs that end in time were followed to their end, and the others might never come to one.
  const double ending_share =
      (game.range.upper - survey.prospects.total()) / (game.range.upper - game.range.lower);
  return steps < ending_share * spare_steps ? std::optional(steps / ending_share) : std::nullopt;
}

}  // namespace

Challenge plan_challenge(const Survey& survey, const Alphabet& alphabet, std::span<const OpenSecret> secrets,
                         const BatchSize& size, Random& random) {
  const std::uint32_t length = tour_length(survey.game, secrets, size);
  SecretTour tour(survey.counts, secrets, length);
  const std::optional<double> finishing = finishing_steps(survey);
  const auto steps_after = static_cast<std::uint32_t>(
      finishing ? std::max(finishing_room_factor * survey.waiting.longest_ended, least_finishing_room)
                : steps_after_surprise);
  const double steps_per_tour = static_cast<double>(size.steps) / least_tours;

  // The first plan only finds a price.
  double runs = 1;
  tour.plan(runs, random);
  Challenge challenge;
  double steps = 0;
  double tries = 0;
  for (std::size_t attempt = 0; attempt < most_tours && steps < static_cast<double>(size.steps); ++attempt) {
    double cost = tour.plan(runs, random);
    if (cost == 0) continue;
    cost += finishing.value_or(0);
    runs = std::min(tour.useful_runs(), std::ceil(steps_per_tour / cost));
    steps += runs * cost;
    tries += tour.commit(runs);
    const Experiment experiment{
        .strategy = std::make_shared<Strategy>(tour.strategy(alphabet, finishing ? &survey : nullptr)),
        .max_steps = length + steps_after,
        .steps_when_lost = steps_after_surprise};
    challenge.experiments.insert(challenge.experiments.end(), static_cast<std::size_t>(runs), experiment);
  }
  for (const OpenSecret& secret : secrets)
    challenge.steps_needed += secret.tries_needed * steps / std::max(tries, 1e-3);
  return challenge;
}

}  // namespace assay

#include "assay/blackbox/doubt/secrets.hpp"

#include <algorithm>
#include <cmath>

#include "assay/blackbox/doubt/what_if.hpp"

namespace assay {
namespace {

/// Ruling these out at 95% takes 600 tries of each row, 150 of each input sequence, and 60 of each sequence
/// in each state.
constexpr double output_floor = 0.005;
constexpr double hidden_state_floor = 0.02;
constexpr double local_hidden_state_floor = 0.05;
/// For a value that touches the bar, as a share of the range: more than rounding can move it.
constexpr double least_margin = 1e-7;
/// Enough open secrets to plan a batch on, once the search has visited this many transitions. A longer search
/// makes do with fewer.
constexpr std::size_t enough_secrets = 40;
constexpr std::size_t enough_work = 10'000'000;

/// Bets against a leak in a context, with the stakes that would be best if the model were right.
class LeakTest {
 public:
  LeakTest(const ContextCounts& counts, const Scores& scores) : counts_(counts), scores_(scores) {}

  void focus(const Context& context) {
    seen_.clear();
    tries_ = variance_ = 0;
    const std::uint32_t* const counts = counts_.after(context.history);
    counts_.for_each_choice(context, [&](StateId, ChoiceId choice) {
      for (const std::size_t transition : counts_.game().mdp().transitions(choice)) {
        if (counts[transition] == 0) continue;
        seen_.push_back(
            {1.0 * counts[transition], scores_.of_transition[transition], scores_.variance[choice]});
        tries_ += seen_.back().count;
        variance_ += seen_.back().count * seen_.back().variance;
      }
    });
    variance_ /= std::max(tries_, 1.0);
  }

  double tries() const { return tries_; }
  /// The leak that multiplies the odds of what is already a risk here. Those odds are the scores' variance.
  double leak_for(double odds_factor) const {
    return (odds_factor - 1) * variance_ / (1 + odds_factor * variance_);
  }

  double evidence_against(double leak) const {
    double evidence = 0;
    for (const Seen& seen : seen_) evidence += seen.count * growth(leak, seen.score, seen.variance);
    return evidence;
  }

  /// What one more try adds on average, if the scores are 1 or their least.
  double evidence_per_try(double leak) const {
    const double risk = variance_ / (1 + variance_);
    return (1 - risk) * growth(leak, -variance_, variance_) +
           (risk > 0 ? risk * growth(leak, 1, variance_) : 0);
  }

  /// The least leak that the runs rule out, given that they do not rule out `open`.
  double least_closed(double open, double evidence) const {
    double closed = 1;
    while (closed > 1.03 * open && tries_ > 0) {
      const double middle = std::sqrt(open * closed);
      (evidence_against(middle) >= evidence ? closed : open) = middle;
    }
    return closed;
  }

 private:
  struct Seen {
    double count;
    double score;
    double variance;
  };

  static double growth(double leak, double score, double variance) {
    return std::log1p(std::max(leak * (leak - score) / ((leak + variance) * (1 - leak)), -1.0));
  }

  const ContextCounts& counts_;
  const Scores& scores_;
  std::vector<Seen> seen_;
  double tries_ = 0;
  double variance_ = 0;
};

}  // namespace

Floors floors_for(const Game& game) {
  // A floor above the threshold itself would assume the verdict.
  const double height = game.bar.height();
  const double above = (height - game.range.lower) / (game.range.upper - game.range.lower);
  const bool is_extreme = !(above > 0 && above < 1);
  const double room = is_extreme ? 1 : std::min(above, 1 - above);
  const bool needs_floor = is_extreme || !game.objective.horizon;
  return {needs_floor ? std::min(output_floor, room / 2) : 0, std::min(hidden_state_floor, room),
          local_hidden_state_floor};
}

std::vector<OpenSecret> open_secrets(const ContextCounts& counts, const Prospects& prospects,
                                     const Solution* fixed, double evidence, Random& random) {
  const Game& game = counts.game();
  const Floors floors = floors_for(game);
  const double span = game.range.upper - game.range.lower;
  const double gap = game.slack(prospects.total());
  WhatIf what_if(counts, prospects, fixed);
  const Scores scores(game, prospects, what_if.extreme());
  LeakTest test(counts, scores);
  std::vector<Context> contexts = counts.contexts();
  std::ranges::shuffle(contexts, random);

  std::vector<OpenSecret> open;
  for (const Context& context : contexts) {
    if (std::min(open.size(), enough_secrets) * what_if.work() > enough_secrets * enough_work) break;
    test.focus(context);
    const bool is_local = context.state.exists() && context.history != Histories::empty;
    const double hidden = is_local ? floors.of_local_hidden_state : floors.of_hidden_state;
    const double floor = counts.is_hidden(context) ? std::max(hidden, test.leak_for(least_odds_factor))
                                                   : std::max(floors.of_output, 1e-9);
    if (test.evidence_against(floor) >= evidence) continue;
    const double leak = test.least_closed(floor, evidence);

    const double margin = std::max(gap, span * (is_local ? floors.of_local_hidden_state : least_margin));
    if (what_if.greatest_shift(context, leak) < margin) continue;
    const double shift = what_if.shift(context, leak, 4 * margin);
    if (shift < margin) continue;
    const double critical = std::min(std::max(leak * margin / shift, floor), 0.9);
    const double needed = (evidence - test.evidence_against(critical)) / test.evidence_per_try(critical);
    open.push_back(
        {context, test.tries(), std::isfinite(needed) ? std::max(needed, 1.0) : test.tries() + 1, shift});
  }
  return open;
}

}  // namespace assay

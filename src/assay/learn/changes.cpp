#include "assay/learn/changes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "assay/base/random.hpp"
#include "assay/learn/learner.hpp"
#include "assay/model/output.hpp"
#include "assay/stats/betting.hpp"

namespace assay {
namespace {

/// For an output that the baseline never gave, tries are alike if they share so many last steps.
constexpr std::size_t alike_steps = 2;
constexpr double least_deviations_if_alike = 2;

/// Of a row's chance of a false alarm: what its single ways in share. The rest goes to the whole row.
constexpr double share_of_ways_in = 0.2;
/// A rise is worth more tries if the log of its e-value is positive, and no further than this below its bar.
constexpr double suspicious_shortfall = 10;

/// Half the prior is Jeffreys', and the rest is on "never" and "always", which most of a protocol's rows are.
double log_marginal(Change::Rate rate) {
  const auto seen = static_cast<double>(rate.seen);
  const auto tries = static_cast<double>(rate.tries);
  const double jeffreys = std::lgamma(seen + 0.5) + std::lgamma(tries - seen + 0.5) - std::lgamma(tries + 1) -
                          std::log(2 * std::numbers::pi);
  const int extremes = int{rate.seen == 0} + int{rate.seen == rate.tries};
  return extremes == 0 ? jeffreys : std::log(std::exp(jeffreys) + extremes / 4.0);
}

/// A run up to one try, as a piece of a store's tape: it begins with the reset.
using Try = std::span<const Step>;
/// Before, and after.
using Tries = std::array<std::vector<Try>, 2>;
/// By the edge that led to the row's state, and with no edge for all of them. A fault that needs one way in
/// is diluted in the whole row.
using TriesByWayIn = std::map<const Hypothesis::Edge*, Tries>;

/// Follows each run until it takes a step that the hypothesis lacks. The last row is the reset's.
void sort_tries(const Hypothesis& hypothesis, const RunStore& runs, std::size_t side,
                std::vector<TriesByWayIn>& rows) {
  for (std::size_t index = 0; index < runs.run_count(); ++index) {
    const Try run = runs.tape().subspan(runs.position(index), runs[index].steps.size() + 1);
    rows.back()[nullptr][side].push_back(run.first(1));
    const Hypothesis::Edge* edge = hypothesis.find_start(run.front().output);
    for (std::size_t at = 1; edge != nullptr && at < run.size(); ++at) {
      TriesByWayIn& row = rows[hypothesis.row_index(edge->to, run[at].input)];
      row[nullptr][side].push_back(run.first(at + 1));
      row[edge][side].push_back(run.first(at + 1));
      if (run[at].output != disabled_output) edge = hypothesis.find_edge(edge->to, run[at]);
    }
  }
}

/// A hash of so many steps before the try. Refusals change no state, so they are left out.
std::uint64_t past_of(Try tried, std::size_t steps) {
  std::uint64_t hash = 0;
  for (std::size_t at = tried.size() - 1; at-- > 0 && steps > 0;) {
    if (tried[at].output == disabled_output) continue;
    hash = Random(hash, (tried[at].output << 32U) | tried[at].input)();
    --steps;
  }
  return hash;
}

using RatesByPast = std::unordered_map<std::uint64_t, Change::Rate>;

RatesByPast rates_by_past(std::span<const Try> tries, OutputId output, std::size_t steps) {
  RatesByPast rates;
  for (const Try tried : tries) {
    Change::Rate& rate = rates[past_of(tried, steps)];
    ++rate.tries;
    if (tried.back().output == output) ++rate.seen;
  }
  return rates;
}

/// How much more often than expected the new tries gave `output`, among those that agree in so many last
/// steps (Mantel and Haenszel, 1959), and the variance of that.
std::pair<double, double> surplus_if_alike(const Tries& tries, OutputId output, std::size_t steps) {
  const RatesByPast old_rates = rates_by_past(tries[0], output, steps);
  double surplus = 0;
  double variance = 0;
  for (const auto& [past, after] : rates_by_past(tries[1], output, steps)) {
    const auto before = old_rates.find(past);
    if (before == old_rates.end()) continue;
    const auto all = static_cast<double>(before->second.tries + after.tries);
    const double share = static_cast<double>(before->second.seen + after.seen) / all;
    surplus += static_cast<double>(after.seen) - share * static_cast<double>(after.tries);
    variance += share * (1 - share) * static_cast<double>(before->second.tries * after.tries) / (all - 1);
  }
  return {surplus, variance};
}

struct ChangeTest {
  double false_alarm = 0;
  std::vector<double> shares;  ///< By output, like the next: its part of a row's chance of a false alarm.
  std::vector<bool> is_in_baseline;

  /// A baseline that has merged two states would raise an alarm whenever the campaigns favour different ones.
  /// So a change must show among runs that agree in everything before, which takes no model. An output that
  /// the baseline never gave cannot come from another state that it saw, so there the last steps will do.
  bool is_confirmed(const Tries& tries, OutputId output, bool has_risen) const {
    const auto [surplus, variance] =
        surplus_if_alike(tries, output, is_in_baseline[output] ? SIZE_MAX : alike_steps);
    if (!is_in_baseline[output]) return surplus > least_deviations_if_alike * std::sqrt(variance);
    return surprise(has_risen ? surplus : -surplus, variance, 1) > -std::log(false_alarm);
  }
};

std::vector<double> output_shares(const Alphabet& alphabet, std::span<const std::string> labels) {
  std::vector<double> shares;
  shares.reserve(alphabet.outputs.size());
  for (const std::string& output : alphabet.outputs.names()) {
    const auto is_shown = [&](const std::string& label) { return shows_label(output, label); };
    shares.push_back(std::ranges::any_of(labels, is_shown) ? 1 : 0);
  }
  const auto named = static_cast<double>(std::ranges::count(shares, 1.0));
  const double even = 1 / static_cast<double>(shares.size());
  for (double& share : shares) share = named > 0 ? (even + share / named) / 2 : even;
  return shares;
}

struct RowChange {
  bool is_shown = false;
  bool has_risen = false;     ///< What has become more common says more than what it displaced.
  double margin = -HUGE_VAL;  ///< Of the evidence over its bar.
  OutputId output;
  Change::Rate before;
  Change::Rate after;
  const Tries* tries = nullptr;

  /// Its size less what luck may have added, or one of many ways in would always beat the whole row.
  double sure_size() const {
    constexpr double deviations = 4;
    const double pooled = Change::Rate{before.seen + after.seen, before.tries + after.tries}.value();
    const double error = std::sqrt(pooled * (1 - pooled) * (1.0 / before.tries + 1.0 / after.tries));
    return std::abs(after.value() - before.value()) - deviations * error;
  }

  /// Of shown changes the greatest comes first, as the other ways in only dilute its rates.
  auto rank() const { return std::tuple(is_shown, has_risen, is_shown ? sure_size() : margin); }
};

/// Keeps in `best` the clearest change that has been shown, or else the likeliest rise.
void seek_change(const Tries& tries, double part, const ChangeTest& test, RowChange& best) {
  if (tries[0].empty() || tries[1].empty()) return;
  std::map<OutputId, std::array<std::size_t, 2>> counts;
  for (const std::size_t side : {0, 1}) {
    for (const Try tried : tries[side]) ++counts[tried.back().output][side];
  }
  for (const auto& [output, seen] : counts) {
    const Change::Rate before{seen[0], tries[0].size()};
    const Change::Rate after{seen[1], tries[1].size()};
    const double rise = after.value() - before.value();
    const double evidence = log_evidence_of_change(before, after);
    const double margin = evidence + std::log(test.false_alarm * part * test.shares[output]);
    const bool is_shown = margin > 0 && test.is_confirmed(tries, output, rise > 0);
    if (!is_shown && (rise <= 0 || evidence < 0 || margin < -suspicious_shortfall)) continue;
    const RowChange change{is_shown, rise > 0, margin, output, before, after, &tries};
    if (change.rank() > best.rank()) best = change;
  }
}

/// Of the new tries, those that gave the output come first.
Try shortest_try(const RowChange& change) {
  return std::ranges::min((*change.tries)[1], {}, [&](Try tried) {
    return std::pair(tried.back().output != change.output, tried.size());
  });
}

Change described(const RowChange& shown, const Alphabet& alphabet) {
  Change change{.before = shown.before, .after = shown.after};
  for (const auto [input, output] : shortest_try(shown)) {
    if (input.exists()) change.run.push_back(alphabet.inputs[input]);
    change.run.push_back(alphabet.outputs[output]);
  }
  change.run.back() = alphabet.outputs[shown.output];
  return change;
}

}  // namespace

double log_evidence_of_change(Change::Rate before, Change::Rate after) {
  const auto seen = static_cast<double>(before.seen + after.seen);
  const auto tries = static_cast<double>(before.tries + after.tries);
  const auto term = [&](double count) { return count > 0 ? count * std::log(count / tries) : 0; };
  return log_marginal(before) + log_marginal(after) - term(seen) - term(tries - seen);
}

Changes changes_between(const RunStore& before, const RunStore& after, const Alphabet& alphabet,
                        double false_alarm, std::span<const std::string> labels) {
  if (before.run_count() == 0) return {};
  const Hypothesis hypothesis = evidence_merger()->merge(before, alphabet);
  std::vector<TriesByWayIn> rows(hypothesis.rows.size() + 1);
  sort_tries(hypothesis, before, 0, rows);
  sort_tries(hypothesis, after, 1, rows);
  ChangeTest test{false_alarm, output_shares(alphabet, labels), std::vector<bool>(alphabet.outputs.size())};
  for (const Step step : before.tape().first(before.step_count())) test.is_in_baseline[step.output] = true;
  std::vector<double> ways_in(hypothesis.state_count);
  for (const auto* const edges : {&hypothesis.starts, &hypothesis.edges}) {
    for (const Hypothesis::Edge& edge : *edges) ++ways_in[edge.to];
  }

  std::multimap<double, RowChange, std::greater<>> by_margin;
  for (const TriesByWayIn& row : rows) {
    RowChange best;
    for (const auto& [way_in, tries] : row) {
      const double part = way_in == nullptr ? 1 - share_of_ways_in : share_of_ways_in / ways_in[way_in->to];
      seek_change(tries, part / static_cast<double>(rows.size()), test, best);
    }
    if (best.tries != nullptr) by_margin.emplace(best.margin, best);
  }
  Changes changes;
  for (const RowChange& change : by_margin | std::views::values) {
    if (change.is_shown) {
      changes.shown.push_back(described(change, alphabet));
      continue;
    }
    std::vector<InputId>& inputs = changes.suspected.emplace_back();
    for (const Step step : shortest_try(change).subspan(1)) inputs.push_back(step.input);
  }
  return changes;
}

}  // namespace assay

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

namespace assay {
namespace {

/// A change must also show, by so many standard deviations, among tries that had the same last two steps. So
/// a model that has merged two states raises no alarm when the campaigns merely favoured different ones.
constexpr double least_deviations_by_past = 2.5;

/// Half the prior is Jeffreys', and the rest is on "never" and "always", which most of a protocol's rows are.
double log_marginal(Change::Rate rate) {
  const auto seen = static_cast<double>(rate.seen);
  const auto tries = static_cast<double>(rate.tries);
  const double jeffreys = std::lgamma(seen + 0.5) + std::lgamma(tries - seen + 0.5) - std::lgamma(tries + 1) -
                          std::log(2 * std::numbers::pi);
  const int extremes = int{rate.seen == 0} + int{rate.seen == rate.tries};
  return extremes == 0 ? jeffreys : std::log(std::exp(jeffreys) + extremes / 4.0);
}

/// Outputs before, at 0, and after.
struct Sides {
  std::array<std::size_t, 2> tries{};
  std::map<OutputId, std::array<std::size_t, 2>> seen;

  void add(std::size_t side, OutputId output) {
    ++tries[side];
    ++seen[output][side];
  }
  Change::Rate rate(std::size_t side, OutputId output) const {
    const auto found = seen.find(output);
    return {found == seen.end() ? 0 : found->second[side], tries[side]};
  }
};

/// So many steps of a new run.
struct Prefix {
  std::size_t length = SIZE_MAX;
  std::size_t run = 0;

  auto operator<=>(const Prefix&) const = default;
};

struct RowCounts {
  Sides all;
  std::unordered_map<std::uint64_t, Sides> by_past;
  std::map<OutputId, Prefix> shortest;

  /// Mantel and Haenszel's statistic for `output` having become more common.
  double deviations_by_past(OutputId output) const {
    double surplus = 0;
    double variance = 0;
    for (const auto& [past, sides] : by_past) {
      if (sides.tries[0] == 0 || sides.tries[1] == 0) continue;
      const auto old_tries = static_cast<double>(sides.tries[0]);
      const auto new_tries = static_cast<double>(sides.tries[1]);
      const auto seen = static_cast<double>(sides.rate(1, output).seen);
      const double share = (seen + static_cast<double>(sides.rate(0, output).seen)) / (old_tries + new_tries);
      surplus += seen - share * new_tries;
      variance += share * (1 - share) * old_tries * new_tries / (old_tries + new_tries - 1);
    }
    return variance > 0 ? surplus / std::sqrt(variance) : 0;
  }
};

/// Follows each run until it takes a step that the hypothesis lacks. The last row is the reset's.
void count_rows(const Hypothesis& hypothesis, const RunStore& runs, std::size_t side,
                std::vector<RowCounts>& rows) {
  for (std::size_t index = 0; index < runs.run_count(); ++index) {
    const RunView run = runs[index];
    std::uint64_t last = 0;
    std::uint64_t past = 0;
    const auto count = [&](RowCounts& row, Step step, std::size_t length) {
      row.all.add(side, step.output);
      row.by_past[past].add(side, step.output);
      if (side == 1) row.shortest[step.output] = std::min(row.shortest[step.output], {length, index});
      if (step.output == disabled_output) return;
      const std::uint64_t hash = Random(step.input, step.output)();
      past = Random(std::exchange(last, hash), hash)();
    };
    count(rows.back(), {InputId(), run.initial}, 0);
    const Hypothesis::Edge* edge = hypothesis.find_start(run.initial);
    for (std::size_t at = 0; edge != nullptr && at < run.steps.size(); ++at) {
      const Step step = run.steps[at];
      count(rows[hypothesis.row_index(edge->to, step.input)], step, at + 1);
      if (step.output != disabled_output) edge = hypothesis.find_edge(edge->to, step);
    }
  }
}

std::vector<std::string> symbols_of(RunView run, std::size_t length, const Alphabet& alphabet) {
  std::vector<std::string> symbols{alphabet.outputs[run.initial]};
  for (const auto [input, output] : run.steps.first(length))
    symbols.insert(symbols.end(), {alphabet.inputs[input], alphabet.outputs[output]});
  return symbols;
}

}  // namespace

double log_evidence_of_change(Change::Rate before, Change::Rate after) {
  const auto seen = static_cast<double>(before.seen + after.seen);
  const auto tries = static_cast<double>(before.tries + after.tries);
  const auto term = [&](double count) { return count > 0 ? count * std::log(count / tries) : 0; };
  return log_marginal(before) + log_marginal(after) - term(seen) - term(tries - seen);
}

std::vector<Change> changes_between(const RunStore& before, const RunStore& after, const Alphabet& alphabet,
                                    double false_alarm) {
  if (before.run_count() == 0) return {};
  const Hypothesis hypothesis = evidence_merger()->merge(before, alphabet);
  std::vector<RowCounts> rows(hypothesis.rows.size() + 1);
  count_rows(hypothesis, before, 0, rows);
  count_rows(hypothesis, after, 1, rows);
  const double bar = std::log(static_cast<double>(rows.size() * alphabet.outputs.size()) / false_alarm);

  std::multimap<double, Change, std::greater<>> found;
  for (const RowCounts& row : rows) {
    // What has become more common says more than what it displaced.
    std::tuple<bool, double, OutputId> best;
    for (const auto& [output, counts] : row.all.seen) {
      const double evidence = log_evidence_of_change(row.all.rate(0, output), row.all.rate(1, output));
      if (evidence < bar) continue;
      const bool has_risen = row.all.rate(1, output).value() > row.all.rate(0, output).value();
      if ((has_risen ? 1 : -1) * row.deviations_by_past(output) >= least_deviations_by_past)
        best = std::max(best, {has_risen, evidence, output});
    }
    const auto [has_risen, evidence, output] = best;
    if (!output.exists()) continue;
    const Prefix way =
        has_risen ? row.shortest.at(output) : std::ranges::min(row.shortest | std::views::values);
    Change change{symbols_of(after[way.run], way.length, alphabet), row.all.rate(0, output),
                  row.all.rate(1, output)};
    change.run.back() = alphabet.outputs[output];
    found.emplace(evidence, std::move(change));
  }
  std::vector<Change> changes;
  changes.reserve(found.size());
  for (auto& [evidence, change] : found) changes.push_back(std::move(change));
  return changes;
}

}  // namespace assay

#include "assay/blackbox/model/classes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>

#include "assay/blackbox/constants.hpp"
#include "assay/check/output_reader.hpp"
#include "assay/mdp/solve.hpp"
#include "assay/stats/fixed_sample.hpp"

namespace assay::blackbox {
namespace {

std::vector<std::size_t> summed_measures(const Query& query, const Alphabet& alphabet) {
  const std::optional<TotalBound>& bound = query.compiled().total_bound;
  if (const auto named = bound ? find_measure(alphabet.measures, bound->name) : std::nullopt) return {*named};
  return query.is_reward() ? query.rewards().among(alphabet.measures) : std::vector<std::size_t>();
}

bool refuses_all(const Hypothesis& hypothesis, StateId state) {
  return std::ranges::all_of(
      std::span(hypothesis.rows).subspan(state * hypothesis.input_count, hypothesis.input_count),
      &Hypothesis::Row::is_disabled);
}

/// The tries of one input, after a low or a high amount.
struct Sequel {
  double tries = 0;
  RunningMean amount;
  std::map<OutputId, double> outputs;

  /// The mean and its variance: of the share of an output, or without one of the amount.
  std::pair<double, double> estimate(OutputId output) const {
    if (!output.exists()) return {amount.mean(), amount.variance() / tries};
    const auto seen = outputs.find(output);
    const double share = ((seen == outputs.end() ? 0 : seen->second) + 1) / (tries + 2);
    return {share, share * (1 - share) / tries};
  }
};

/// 1 or -1 if the first is clearly above or below the second.
int order_of(const Sequel& first, const Sequel& second, OutputId output) {
  constexpr double least_tries = 20;
  constexpr double clear_deviations = 3.5;
  if (std::min(first.tries, second.tries) < least_tries) return 0;
  const auto [one, one_variance] = first.estimate(output);
  const auto [other, other_variance] = second.estimate(output);
  const double margin = clear_deviations * std::sqrt(one_variance + other_variance);
  return int{one > other + margin} - int{one < other - margin};
}

}  // namespace

bool tests_measures(const Query& query, const Alphabet& alphabet) {
  return std::ranges::any_of(query.variables(), [&](const std::string& name) {
    return find_measure(alphabet.measures, name).has_value();
  });
}

bool reads_measures(const Query& query, const Alphabet& alphabet) {
  return tests_measures(query, alphabet) || !summed_measures(query, alphabet).empty();
}

Readings::Readings(const Hypothesis& hypothesis, const RunStore& runs, const Alphabet& alphabet,
                   const Query& query)
    : outcome(runs.step_count(), refused), letter(runs.step_count()), amount(runs.step_count()) {
  OutputReader reader(query.compiled(), nullptr, alphabet.measures);
  const std::vector<std::size_t> summed = summed_measures(query, alphabet);
  for (std::size_t index = 0; index < runs.run_count(); ++index) {
    const RunView run = runs[index];
    const std::size_t first = runs.position(index);
    const Hypothesis::Edge* edge = hypothesis.find_start(run.initial);
    outcome[first] = static_cast<std::uint32_t>(edge - hypothesis.starts.data());
    Reading last = reader.reset(alphabet.outputs[run.initial], run.measured_at(0));
    letter[first] = last.letter;
    for (std::size_t at = 1; at <= run.steps.size(); ++at) {
      const Step step = run.steps[at - 1];
      if (step.output == disabled_output) continue;
      edge = hypothesis.find_edge(edge->to, step);
      const std::span<const double> measured = run.measured_at(at);
      last = reader.step(alphabet.inputs[step.input], alphabet.outputs[step.output], measured);
      outcome[first + at] =
          static_cast<std::uint32_t>(hypothesis.starts.size() + (edge - hypothesis.edges.data()));
      letter[first + at] = last.letter;
      for (const std::size_t measure : summed)
        amount[first + at] += std::isnan(measured[measure]) ? 0 : measured[measure];
    }
    if (refuses_all(hypothesis, edge->to) && reader.repeat(last).letter != last.letter)
      ends_on_measurement = true;
  }
}

bool amounts_tell_states(const Hypothesis& hypothesis, const Readings& readings, const RunStore& runs) {
  std::vector<RunningMean> usual(hypothesis.starts.size() + hypothesis.edges.size());
  for (std::size_t at = 0; at < readings.outcome.size(); ++at) {
    if (readings.outcome[at] != Readings::refused) usual[readings.outcome[at]].add(readings.amount[at]);
  }
  // By the outcome before them, and by input.
  std::vector<std::map<InputId, std::array<Sequel, 2>>> sequels(usual.size());
  for (std::size_t at = 0, last = 0; at < readings.outcome.size(); ++at) {
    if (readings.outcome[at] == Readings::refused) continue;
    if (const Step step = runs.tape()[at]; step.input.exists()) {
      const std::uint32_t before = readings.outcome[last];
      Sequel& sequel = sequels[before][step.input][readings.amount[last] > usual[before].mean() ? 1 : 0];
      ++sequel.tries;
      ++sequel.outputs[step.output];
      sequel.amount.add(readings.amount[at]);
    }
    last = at;
  }
  for (const auto& by_input : sequels) {
    for (const auto& [one, other] :
         std::views::cartesian_product(std::views::values(by_input), std::views::values(by_input))) {
      const auto is_reversed = [&](OutputId output) {
        return order_of(one[0], other[0], output) * order_of(one[1], other[1], output) < 0;
      };
      if (is_reversed(OutputId()) || std::ranges::any_of(std::views::keys(one[0].outputs), is_reversed))
        return true;
    }
  }
  return false;
}

double Rounding::operator()(double amount) const {
  constexpr double noise = 1e-9;
  const double units = is_upwards ? std::ceil(amount / unit - noise) : std::floor(amount / unit + noise);
  return std::clamp(units, 0.0, levels + 1.0);
}

Classes::Classes(const Hypothesis& learned, const Readings& readings, std::optional<Rounding> rounding)
    : hypothesis{learned.input_count, learned.state_count, {}, learned.rows},
      at_position(readings.outcome.size()) {
  const std::size_t outcomes = learned.starts.size() + learned.edges.size();
  std::vector<Bounds> seen(outcomes, {HUGE_VAL, -HUGE_VAL});
  const auto for_each_reading = [&](auto take) {
    for (std::size_t at = 0; at < readings.outcome.size(); ++at) {
      if (readings.outcome[at] != Readings::refused) take(at, readings.outcome[at], readings.amount[at]);
    }
  };
  for_each_reading([&](std::size_t, std::uint32_t outcome, double number) {
    seen[outcome] = {std::min(seen[outcome].lower, number), std::max(seen[outcome].upper, number)};
  });

  struct Class {
    std::uint64_t count = 0;
    double sum = 0;
    std::uint32_t place = 0;
  };
  std::vector<std::map<std::pair<Letter, double>, Class>> classes(outcomes);
  std::vector<const Class*> class_at(at_position.size());
  for_each_reading([&](std::size_t at, std::uint32_t outcome, double number) {
    const auto [least, most] = seen[outcome];
    const double level = rounding       ? (*rounding)(number)
                         : least < most ? std::round((number - least) / (most - least) * (amount_classes - 1))
                                        : 0;
    Class& own = classes[outcome][{readings.letter[at], level}];
    ++own.count;
    own.sum += rounding ? level : number;
    class_at[at] = &own;
  });

  const auto split = [&](Hypothesis::Edge edge, std::size_t outcome, std::vector<Hypothesis::Edge>& parts) {
    for (auto& [key, part] : classes[outcome]) {
      part.place = static_cast<std::uint32_t>(parts.size());
      edge.count = part.count;
      parts.push_back(edge);
      letter.push_back(key.first);
      if (&parts == &hypothesis.edges) amount.push_back(part.sum / static_cast<double>(part.count));
    }
  };
  for (std::size_t start = 0; start < learned.starts.size(); ++start)
    split(learned.starts[start], start, hypothesis.starts);
  for (Hypothesis::Row& row : hypothesis.rows) {
    const auto first = static_cast<std::uint32_t>(hypothesis.edges.size());
    for (const std::size_t edge : row.edge_indices())
      split(learned.edges[edge], learned.starts.size() + edge, hypothesis.edges);
    row.first_edge = first;
    row.last_edge = static_cast<std::uint32_t>(hypothesis.edges.size());
  }
  for_each_reading([&](std::size_t at, std::uint32_t, double) { at_position[at] = class_at[at]->place; });
}

}  // namespace assay::blackbox

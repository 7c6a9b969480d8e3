#include "assay/learn/silent/routine.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <numeric>
#include <ranges>

#include "assay/model/alphabet.hpp"

namespace assay {
namespace {

/// A sequence ends where fewer runs go on with it, and does not count if fewer would have kept to it.
constexpr std::size_t least_going_runs = 5;
constexpr double least_keeping_runs = 20;

/// Some first inputs, and the runs that sent them.
struct InputPrefix {
  std::vector<InputId> inputs;
  std::vector<std::size_t> runs;
};

}  // namespace

Routine routine_of(std::vector<InputId> inputs, std::size_t output_count) {
  const InputId last = inputs.back();
  while (!inputs.empty() && inputs.back() == last) inputs.pop_back();
  return {std::move(inputs), std::vector(output_count, last)};
}

std::vector<InputId> usual_inputs(const Hypothesis& hypothesis, std::span<const double> visits,
                                  std::size_t output_count) {
  boost::unordered_flat_map<std::pair<std::uint32_t, std::uint32_t>, double> sent;
  std::vector<InputId> usual(output_count);
  std::vector<double> most(output_count);
  const auto follow = [&](const Hypothesis::Edge& edge, double flow) {
    const std::span next = visits.subspan(hypothesis.row_index(edge.to, InputId(0)), hypothesis.input_count);
    const double total = std::reduce(next.begin(), next.end());
    for (const InputId input : hypothesis.inputs()) {
      if (next[input] == 0) continue;
      const double often = sent[{edge.output, input}] += flow * next[input] / total;
      if (often <= most[edge.output]) continue;
      most[edge.output] = often;
      usual[edge.output] = input;
    }
  };
  double runs = 0;
  for (const Hypothesis::Edge& start : hypothesis.starts) runs += start.count;
  for (const Hypothesis::Edge& start : hypothesis.starts) follow(start, start.count / runs);
  for (const auto [row, visited] : std::views::zip(hypothesis.rows, visits)) {
    if (visited == 0) continue;
    for (const Hypothesis::Edge& edge : hypothesis.edges_of(row))
      follow(edge, visited * edge.count / row.total);
  }
  return usual;
}

std::vector<std::vector<InputId>> common_sequences(const RunStore& runs, std::size_t count,
                                                   std::size_t longest) {
  // By how many runs would have sent them, had none ended.
  std::multimap<double, InputPrefix, std::greater<>> open;
  open.emplace(runs.run_count(),
               InputPrefix{{}, std::views::iota(0UZ, runs.run_count()) | std::ranges::to<std::vector>()});
  std::vector<std::vector<InputId>> found;
  while (!open.empty() && found.size() < count) {
    const auto best = open.extract(open.begin());
    const auto& [inputs, members] = best.mapped();
    std::map<InputId, std::vector<std::size_t>> by_next;
    std::size_t going = 0;
    for (const std::size_t run : members) {
      const std::span<const Step> ahead = runs[run].steps.subspan(inputs.size());
      if (ahead.empty() || ahead[0].output == disabled_output) continue;
      by_next[ahead[0].input].push_back(run);
      ++going;
    }
    if (going < least_going_runs || inputs.size() == longest) {
      if (!inputs.empty()) found.push_back(inputs);
      continue;
    }
    for (auto& [input, next] : by_next) {
      const double keeping = best.key() * next.size() / going;
      if (keeping >= least_keeping_runs)
        open.emplace(keeping, InputPrefix{inputs, std::move(next)})->second.inputs.push_back(input);
    }
  }
  return found;
}

Hypothesis keeping_to(const Routine& routine, const Hypothesis& hypothesis) {
  Hypothesis kept{.input_count = hypothesis.input_count, .starts = hypothesis.starts};
  // The row that is due, and how much of the opening is sent.
  using Place = std::pair<std::size_t, std::size_t>;
  boost::unordered_flat_map<Place, StateId> numbers;
  std::vector<Place> places;
  const auto redirect = [&](std::span<Hypothesis::Edge> edges, std::size_t sent) {
    for (Hypothesis::Edge& edge : edges) {
      const InputId due =
          sent < routine.opening.size() ? routine.opening[sent] : routine.after_output[edge.output];
      const auto [known, is_new] = numbers.try_emplace(
          {hypothesis.row_index(edge.to, due), std::min(sent, routine.opening.size())}, places.size());
      if (is_new) places.push_back(known->first);
      edge.to = known->second;
    }
  };
  redirect(kept.starts, 0);
  for (; kept.state_count < places.size(); ++kept.state_count) {
    const auto [due, sent] = places[kept.state_count];
    for (const InputId input : hypothesis.inputs()) {
      if (input != hypothesis.input_of(due) && hypothesis.rows[due].total > 0) {
        kept.add_row({}, 1);
        continue;
      }
      const Hypothesis::Row& row = hypothesis.row(hypothesis.state_of(due), input);
      auto edges = hypothesis.edges_of(row) | std::ranges::to<std::vector>();
      redirect(edges, sent + 1);
      kept.add_row(edges, row.refusals);
    }
  }
  return kept;
}

}  // namespace assay

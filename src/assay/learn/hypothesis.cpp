#include "assay/learn/hypothesis.hpp"

#include <algorithm>
#include <map>

#include "assay/base/error.hpp"
#include "assay/model/alphabet.hpp"

namespace assay {
namespace {

const Hypothesis::Edge* find_output(std::span<const Hypothesis::Edge> edges, OutputId output) {
  const auto found = std::ranges::lower_bound(edges, output, {}, &Hypothesis::Edge::output);
  return found != edges.end() && found->output == output ? &*found : nullptr;
}

}  // namespace

void Hypothesis::add_row(std::span<const Edge> outcomes, std::uint64_t refusals) {
  Row& row =
      rows.emplace_back(Row{.first_edge = static_cast<std::uint32_t>(edges.size()), .refusals = refusals});
  for (const Edge& edge : outcomes) {
    if (edge.count > 0) edges.push_back(edge);
    row.total += edge.count;
  }
  row.last_edge = static_cast<std::uint32_t>(edges.size());
}

const Hypothesis::Edge* Hypothesis::find_start(OutputId output) const {
  return find_output(starts, output);
}

const Hypothesis::Edge* Hypothesis::find_edge(StateId state, Step step) const {
  return find_output(edges_of(row(state, step.input)), step.output);
}

std::vector<std::uint32_t> edges_taken(const Hypothesis& hypothesis, const RunStore& runs) {
  std::vector<std::uint32_t> path(runs.step_count(), Hypothesis::no_edge);
  StateId state;
  for (std::size_t position = 0; position < path.size(); ++position) {
    const Step step = runs.tape()[position];
    if (!step.input.exists()) {
      state = hypothesis.find_start(step.output)->to;
    } else if (const Hypothesis::Edge* const edge = hypothesis.find_edge(state, step)) {
      path[position] = static_cast<std::uint32_t>(edge - hypothesis.edges.data());
      state = edge->to;
    } else {
      ASSAY_ASSERT(step.output == disabled_output || hypothesis.row(state, step.input).is_disabled());
    }
  }
  return path;
}

std::vector<std::size_t> depths_of(const Hypothesis& hypothesis) {
  std::vector<std::size_t> depths(hypothesis.state_count);
  std::vector<StateId> queue;
  const auto reach = [&](std::span<const Hypothesis::Edge> edges, std::size_t depth) {
    for (const Hypothesis::Edge& edge : edges) {
      if (depths[edge.to] == 0) depths[queue.emplace_back(edge.to)] = depth;
    }
  };
  reach(hypothesis.starts, 1);
  for (std::size_t at = 0; at < queue.size(); ++at) {
    const StateId state = queue[at];
    for (const Hypothesis::Row& row : hypothesis.rows_of(state))
      reach(hypothesis.edges_of(row), depths[state] + 1);
  }
  return depths;
}

std::vector<StateId> usual_targets(const Hypothesis& hypothesis, std::size_t output_count) {
  std::vector<StateId> usual(output_count);
  std::vector<std::uint64_t> most(output_count);
  std::map<std::pair<OutputId, StateId>, std::uint64_t> seen;
  for (const auto* edges : {&hypothesis.starts, &hypothesis.edges}) {
    for (const Hypothesis::Edge& edge : *edges) {
      const std::uint64_t count = seen[{edge.output, edge.to}] += edge.count;
      if (count <= most[edge.output]) continue;
      most[edge.output] = count;
      usual[edge.output] = edge.to;
    }
  }
  return usual;
}

}  // namespace assay

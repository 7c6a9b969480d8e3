#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "assay/blackbox/model/anomaly.hpp"

namespace assay::blackbox {
namespace {

/// Bit n of a memory says that the latest steps match the anomaly's first n + 1.
class Matcher {
 public:
  Matcher(const Anomaly& anomaly, const Hypothesis& hypothesis)
      : anomaly_(anomaly), last_(anomaly.steps.size() - 1), useful_(hypothesis.state_count) {
    // A match that cannot end in the anomaly's state would split others for nothing.
    for (std::size_t matched = last_; matched > 0; --matched) {
      for (const StateId state : hypothesis.states()) {
        const Step next = anomaly.steps[matched];
        const auto goes_on = [&](const Hypothesis::Edge& edge) {
          return Step{next.input, edge.output}.fits(next) && (useful_[edge.to] >> matched & 1U) != 0;
        };
        if (matched == last_
                ? ends_in(state)
                : std::ranges::any_of(hypothesis.edges_of(hypothesis.row(state, next.input)), goes_on))
          useful_[state] |= 1U << (matched - 1);
      }
    }
  }

  std::uint32_t after(std::uint32_t memory, StateId from, Step step, StateId to) const {
    if (memory == latched) return latched;
    std::uint32_t matched = 0;
    for (std::size_t at = 0; at <= last_; ++at)
      matched |= static_cast<std::uint32_t>(step.fits(anomaly_.steps[at])) << at;
    matched &= memory << 1U | 1U;
    return anomaly_.is_lasting && (matched >> last_ & 1U) != 0 && ends_in(from) ? latched
                                                                                : matched & useful_[to];
  }

 private:
  static constexpr std::uint32_t latched = UINT32_MAX;

  bool ends_in(StateId state) const { return !anomaly_.state.exists() || state == anomaly_.state; }

  const Anomaly& anomaly_;
  std::size_t last_;
  std::vector<std::uint32_t> useful_;  ///< By state.
};

}  // namespace

Hypothesis split_at(const Anomaly& anomaly, const Hypothesis& hypothesis, const RunStore& runs) {
  struct Copy {
    StateId state;
    std::uint32_t memory = 0;
    std::vector<std::uint64_t> refusals;  ///< By input.
    std::vector<Hypothesis::Edge> edges;  ///< Like the state's own.
  };
  const Matcher matcher(anomaly, hypothesis);
  const auto first_edge = [&](StateId state) { return hypothesis.row(state, InputId(0)).first_edge; };
  std::vector<Copy> copies;
  boost::unordered_flat_map<std::uint64_t, StateId> ids;
  const auto copy_of = [&](StateId state, std::uint32_t memory) {
    const auto [entry, is_new] = ids.try_emplace(std::uint64_t{memory} << 32U | state, copies.size());
    if (is_new) {
      const std::size_t edges =
          hypothesis.row(state, InputId(hypothesis.input_count - 1)).last_edge - first_edge(state);
      copies.push_back({state, memory, std::vector<std::uint64_t>(hypothesis.input_count),
                        std::vector<Hypothesis::Edge>(edges)});
    }
    return entry->second;
  };

  Hypothesis split{.input_count = hypothesis.input_count, .starts = hypothesis.starts};
  for (Hypothesis::Edge& start : split.starts) start.to = copy_of(start.to, 0);
  for (std::size_t run = 0; run < runs.run_count(); ++run) {
    StateId at = split.find_start(runs[run].initial)->to;
    for (const Step step : runs[run].steps) {
      const StateId state = copies[at].state;
      const Hypothesis::Edge* const edge = hypothesis.find_edge(state, step);
      if (edge == nullptr) {
        copies[at].refusals[step.input] += step.output == disabled_output ? 1 : 0;
        continue;
      }
      const std::size_t offset = edge - hypothesis.edges.data() - first_edge(state);
      if (copies[at].edges[offset].count == 0) {
        const StateId to = copy_of(edge->to, matcher.after(copies[at].memory, state, step, edge->to));
        copies[at].edges[offset] = {edge->output, to};
      }
      ++copies[at].edges[offset].count;
      at = copies[at].edges[offset].to;
    }
  }

  split.state_count = copies.size();
  for (const Copy& copy : copies) {
    for (const InputId input : hypothesis.inputs()) {
      const Hypothesis::Row& whole = hypothesis.row(copy.state, input);
      // An input that a state refuses is always refused there.
      split.add_row(std::span(copy.edges)
                        .subspan(whole.first_edge - first_edge(copy.state), whole.edge_indices().size()),
                    whole.is_disabled() ? whole.refusals : copy.refusals[input]);
    }
  }
  return split;
}

}  // namespace assay::blackbox

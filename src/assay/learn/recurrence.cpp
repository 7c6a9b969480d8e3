#include "assay/learn/recurrence.hpp"

#include <cmath>
#include <map>

namespace assay {
namespace {

/// In nats. Luck gives an edge so much about one time in a thousand.
constexpr double refuting_evidence = 5;

struct Recurrence {
  double seen = 0;
  double expected = 0;

  /// Poisson's log-likelihood ratio, which is a little below the binomial's.
  double evidence_of_excess() const {
    return seen > expected ? seen * std::log(seen / expected) - (seen - expected) : 0;
  }
};

}  // namespace

std::vector<std::size_t> unexplained_edges(const Hypothesis& hypothesis, const RunStore& runs,
                                           std::span<const Replay> replays) {
  std::map<std::size_t, Recurrence> by_edge;
  for (const auto& [run, tries, outcome] : replays) {
    StateId state = hypothesis.find_start(runs[run].initial)->to;
    for (std::size_t at = 0; at < tries.last; ++at) {
      const Step step = runs[run].steps[at];
      const Hypothesis::Edge* const taken = hypothesis.find_edge(state, step);
      if (taken == nullptr) break;
      const Hypothesis::Edge* const wanted = hypothesis.find_edge(state, outcome);
      if (at >= tries.first && wanted != nullptr) {
        Recurrence& recurrence = by_edge[wanted - hypothesis.edges.data()];
        recurrence.seen += taken == wanted ? 1 : 0;
        recurrence.expected += static_cast<double>(wanted->count) / hypothesis.row(state, step.input).total;
        if (taken == wanted) break;
      }
      state = taken->to;
    }
  }
  std::vector<std::size_t> edges;
  for (const auto& [edge, recurrence] : by_edge) {
    if (recurrence.evidence_of_excess() > refuting_evidence) edges.push_back(edge);
  }
  return edges;
}

}  // namespace assay

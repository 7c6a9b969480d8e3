#include "assay/learn/sequels.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include "assay/base/error.hpp"
#include "assay/model/alphabet.hpp"

namespace assay {
namespace {

struct SequelHash {
  std::size_t operator()(const Sequel& sequel) const {
    return boost::hash_value(std::pair(std::uint64_t{sequel.before.input} << 32U | sequel.before.output,
                                       std::uint64_t{sequel.row} << 32U | sequel.edge));
  }
};

}  // namespace

std::vector<std::pair<Sequel, std::uint64_t>> count_sequels(const Hypothesis& hypothesis,
                                                            const RunStore& runs) {
  boost::unordered_flat_map<Sequel, std::uint64_t, SequelHash> counts;
  for (std::size_t run = 0; run < runs.run_count(); ++run) {
    Step before{InputId(), runs[run].initial};
    bool looped = false;
    StateId state = hypothesis.find_start(before.output)->to;
    for (const Step step : runs[run].steps) {
      const auto row = static_cast<std::uint32_t>(hypothesis.row_index(state, step.input));
      if (step.output == disabled_output) {
        ++counts[{before, looped, row}];
        continue;
      }
      const Hypothesis::Edge* const edge = hypothesis.find_edge(state, step);
      if (edge == nullptr) {
        ASSAY_ASSERT(hypothesis.row(state, step.input).is_disabled());
        break;
      }
      ++counts[{before, looped, row, static_cast<std::uint32_t>(edge - hypothesis.edges.data())}];
      before = step;
      looped = edge->to == state;
      state = edge->to;
    }
  }
  return {counts.begin(), counts.end()};
}

}  // namespace assay

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "assay/learn/counters.hpp"
#include "assay/learn/product.hpp"

namespace assay {

/// Whether a strategy has choices and all the time that it likes, so that a little more control can gain
/// much.
inline bool can_wait(const Hypothesis& hypothesis, const Query& query) {
  return hypothesis.input_count > 1 && !query.steps_to_decide();
}

/// What the runs show that a hypothesis lacks, though the search found no better one.
class Refutation {
 public:
  /// A value that the query may have for that reason.
  struct Possibility {
    double value = 0;
    std::string_view reason;
  };

  Refutation(const Hypothesis& hypothesis, const RunStore& runs, const Alphabet& alphabet);

  std::vector<Possibility> possibilities(const Query& query) const;

 private:
  double value_at_will(const Query& query) const;
  bool does_counter_matter(const Query& query) const;

  const Hypothesis& hypothesis_;
  const Alphabet& alphabet_;
  std::vector<std::size_t> unexplained_;
  std::optional<Counter> counter_;
};

}  // namespace assay

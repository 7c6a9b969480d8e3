#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "assay/check/batch/reduced.hpp"
#include "assay/language/functions.hpp"

namespace assay {

/// Bounds the value of equations whose probabilities lie in intervals, by letting an opponent pick each row's
/// distribution anew at every visit: parameter lifting (Quatmann, Dehnert, Jansen, Junges and Katoen, 2016).
/// The bounds hold, up to rounding, wherever no probability is 0. Keep one for each thread.
class Lifting {
 public:
  /// The least or the greatest value, as `extreme` says. `ranges` is by entry.
  double bound(const Reduced& equations, std::span<const ValueRange> ranges, Direction extreme);

  /// How many transitions it has looked at. Other ways to bound a box add theirs.
  std::size_t& work() { return work_; }

 private:
  struct Outcome {
    double value = 0;
    double probability = 0;
    double room = 0;
    bool loops = false;
  };

  void count_down();
  void iterate(Indices<StateId> states);
  double best_worth(StateId state);
  double worth(ChoiceId choice);
  double worth_if_loops_give(ChoiceId choice, double loop_value);
  bool prefers(double one, double other) const { return maximises_ ? one > other : one < other; }

  const Reduced* equations_ = nullptr;
  std::span<const ValueRange> ranges_;
  bool maximises_ = false;
  std::vector<double> values_;
  std::vector<double> next_values_;
  std::vector<Outcome> outcomes_;
  std::size_t work_ = 0;
};

}  // namespace assay

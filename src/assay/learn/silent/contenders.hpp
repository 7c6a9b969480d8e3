#pragma once

#include <vector>

#include "assay/learn/product.hpp"
#include "assay/learn/silent/silence.hpp"
#include "assay/model/run_store.hpp"

// Where progress is silent, the graph's best strategy takes shortcuts that are only noise, and inputs tie
// that really differ. So routines contend with it, and each is valued on the runs that played it.
namespace assay {

/// The best strategy on a graph.
struct Contender {
  Hypothesis graph;
  Objective objective;
  Solution solution;
  double modelled = 0;  ///< The query's value there.
  /// What it is worth by its own runs, and the standard error of that.
  double earned = 0;
  double error = 0;
};

struct Race {
  Silent silent = Silent::few;
  /// The hypothesis's own unless silent steps are few, and then, if they are hidden, the routines that may be
  /// as good.
  std::vector<Contender> contenders;
  /// The best routine's value on the graph, and how far the graph's lead over it is in doubt, from 0 to 1.
  double fallback = 0;
  double doubt = 0;

  /// What remains of a value that the graph promises.
  double trusted(const Query& query, double value) const;
};

/// There is none where the query's value is infinite, or a formula within it speaks of other strategies.
Race race_for(const Query& query, const Hypothesis& hypothesis, const Silence& silence, const RunStore& runs,
              const Alphabet& alphabet);

/// About the standard deviation of what one run earns, if the query has this value.
double run_deviation(const Query& query, double value);

}  // namespace assay

#include "assay/blackbox/model/refined.hpp"

#include "assay/blackbox/constants.hpp"
#include "assay/blackbox/model/anomaly.hpp"
#include "assay/blackbox/model/classes.hpp"
#include "assay/blackbox/model/measured.hpp"
#include "assay/learn/posterior/dwells.hpp"

namespace assay::blackbox {

RefinedHypothesis refine(const Hypothesis& hypothesis, const RunStore& runs, const Alphabet& alphabet,
                         const Query& query) {
  const auto solved = [&](const Hypothesis& one, bool is_split) {
    const bool is_measured = reads_measures(query, alphabet);
    RefinedHypothesis refined =
        is_measured ? solve_measured(one, runs, alphabet, query) : RefinedHypothesis{{one, alphabet, query}};
    if (!is_measured) refined.paths = Paths(refined.product, runs);
    refined.is_split = is_split;
    return refined;
  };
  RefinedHypothesis refined = solved(hypothesis, false);
  const DwellTally dwells = refined.product.crosses() ? DwellTally() : tally_dwells(hypothesis, runs);
  for (const double least_odds : {0.0, suspecting_dwell_odds}) {
    if (refined.product.crosses()) break;
    const Hypothesis unrolled = with_dwells(hypothesis, dwells, least_odds);
    if (unrolled.state_count == refined.searched().product.hypothesis.state_count) continue;
    RefinedHypothesis timed = solved(unrolled, true);
    const double gain = refined.product.best_gain;
    if (timed.product.crosses() ||
        (least_odds == 0 && timed.product.best_gain - gain > notable_share * refined.product.slack(gain)))
      refined = std::move(timed);
  }
  for (int splits = 0; const auto anomaly = strongest_anomaly(refined.product, refined.paths); ++splits) {
    if (!anomaly->is_significant) {
      if (refined.product.crosses()) break;
      RefinedHypothesis suspected =
          solved(split_at(*anomaly, refined.searched().product.hypothesis, runs), true);
      return suspected.product.crosses() ? std::move(suspected) : std::move(refined);
    }
    if (splits == most_splits) {
      // Splitting at a few of many would only thin the rows, unless it shows the way across.
      if (!refined.product.crosses()) refined = solved(hypothesis, false);
      refined.is_too_coarse = true;
      break;
    }
    refined = solved(split_at(*anomaly, refined.searched().product.hypothesis, runs), true);
  }
  return refined;
}

}  // namespace assay::blackbox

#pragma once

#include <vector>

#include "assay/base/random.hpp"
#include "assay/blackbox/model/play.hpp"

// Alternative hypotheses in which one row *leaks*: it sends a further share of its runs to an extreme gain,
// be it by an output that was never seen or by favouring some that were.

namespace assay::blackbox {

/// A row whose tries do not rule out every leak that would overturn the verdict.
struct OpenRow {
  ChoiceId row;    ///< Of the hypothesis.
  OutputId after;  ///< Nothing if it leaks whatever came before.
  double tries = 0;
  double tries_needed = 0;  ///< About how many more would close it.
  double shift = 0;         ///< About how far it could still move the gain.
};

/// If the product crosses the threshold, leaks lead to the least gain and `play` is kept. Otherwise they lead
/// to the greatest, and strategies seek them. Closing a row takes a likelihood ratio of exp(`evidence`). On a
/// large product it may stop after a random part of many, but it is empty only if all are closed.
std::vector<OpenRow> open_rows(const ProductMdp& product, const Paths& paths, const Play& play,
                               double evidence, Random& random);

/// The same for each row straight after each output. The learner pools states that show different outputs,
/// and a thin one could otherwise pass on the counts of another.
std::vector<OpenRow> open_rows_after_outputs(const ProductMdp& product, const Paths& paths, const Play& play,
                                             double evidence, Random& random);

}  // namespace assay::blackbox

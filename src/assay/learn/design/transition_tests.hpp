#pragma once

#include <span>

#include "assay/learn/design/batch_plan.hpp"

namespace assay {

/// An input can look bad only because its edges lead to the wrong states, and runs that go on to play well
/// seldom show that. So these runs follow the strategies, branch off by some input, and then send what best
/// tells the state that they expect from its rivals.
///
/// `frequencies` are the rows' shares of the strategies' steps. It takes little of `share` if the edges
/// nearby are busy or their targets have no rivals. Its runs end at the `horizon`: where states are merged,
/// later steps would shift the probabilities that the queries rest on.
void test_transitions(BatchPlan& plan, std::span<const double> frequencies, double share, double horizon);

}  // namespace assay

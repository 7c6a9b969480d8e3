#pragma once

#include <memory>

#include "assay/learn/learner.hpp"

namespace assay {

/// The usual significance level, and that of other implementations.
inline constexpr double default_epsilon = 0.05;

/// IOAlergia (Mao et al., 2012; Chen and Nielsen, 2012). It takes histories by length, then by their names,
/// and merges each into the first state whose own history passes Hoeffding tests against it.
/// The larger `epsilon`, the fewer merges. Throws `InputError` unless it is above 0 and at most 2.
std::unique_ptr<Merger> hoeffding_merger(double epsilon);

}  // namespace assay

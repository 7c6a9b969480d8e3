#pragma once

#include "assay/campaign/findings.hpp"
#include "assay/parametric/study.hpp"

namespace assay {

struct StudyEnd {
  bool is_accurate = true;  ///< The draws were enough for the numbers.
  bool is_stuck = false;    ///< No run could have told more.
};

/// What a study has found, in numbers and words. It must have looked and aimed since its last run.
Findings conclusion(const Study& study, const StudyEnd& ending);

}  // namespace assay

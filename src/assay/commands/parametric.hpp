#pragma once

#include "assay/commands/session.hpp"

namespace assay {

/// `verify` with a model whose parameters are all that is unknown. Rates add `time` to the measures.
Method parametric_method(VerifyOptions& options);

}  // namespace assay

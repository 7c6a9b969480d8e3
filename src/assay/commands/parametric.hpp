#pragma once

#include "assay/commands/session.hpp"

namespace assay {

/// `verify` with a model whose parameters are all that is unknown.
Method parametric_method(const VerifyOptions& options);

}  // namespace assay

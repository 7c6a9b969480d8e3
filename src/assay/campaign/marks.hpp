#pragma once

#include "assay/model/alphabet.hpp"
#include "assay/model/run.hpp"

namespace assay {

/// Logs and transcripts mark a death with a last output, and a run without a reset with a first one.
/// This turns those marks into the flags of a `Run`.
class MarkReader {
 public:
  /// `alphabet` must outlive it.
  explicit MarkReader(const Alphabet& alphabet) : alphabet_(alphabet) {}

  /// Runs come in order. The result is valid until the next call, and while `run` is.
  const Run& read(const Run& run);

 private:
  const Alphabet& alphabet_;
  OutputId latest_;
  Run unmarked_;
};

}  // namespace assay

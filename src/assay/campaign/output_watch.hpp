#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "assay/model/alphabet.hpp"
#include "assay/model/run.hpp"

namespace assay {

/// What the properties look for in a system's outputs.
struct ExpectedOutputs {
  std::vector<std::string> labels;
  std::vector<std::string> variables;
  /// A model bounds the outputs, so that many different ones are no sign of a mistake.
  bool are_bounded = false;
};

/// Notices mistakes that would waste a budget: a misspelt label or input, and outputs that never repeat.
class OutputWatch {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// `alphabet` must outlive it.
  OutputWatch(const Alphabet& alphabet, ExpectedOutputs expected, Warn warn);

  /// Warns, and later throws `InputError`, if outputs do not repeat. It throws for a bad measurement.
  void add(const Run& run);
  /// A sentence for each label or variable that no output has shown, with the nearest names. Empty if none.
  std::string unseen() const;
  /// A sentence about the inputs that were sent and never accepted. Empty if none.
  std::string always_refused() const;

 private:
  struct Sighting {
    std::size_t first_step = 0;  ///< Zero until it is seen.
    bool has_returned = false;
  };

  enum class Reception { untried, refused, accepted };

  void see(OutputId output, std::size_t run_start);
  void check_measurements(const Run& run);
  std::string describe_novelty() const;

  const Alphabet& alphabet_;
  ExpectedOutputs expected_;
  Warn warn_;
  std::vector<Sighting> sightings_;    ///< By output.
  std::vector<Reception> receptions_;  ///< By input.
  std::vector<bool> is_measured_;      ///< By measure: whether any step has reported it.
  std::size_t checked_outputs_ = 0;
  std::size_t steps_ = 0;
  std::size_t returned_ = 0;
  bool has_warned_ = false;
};

}  // namespace assay

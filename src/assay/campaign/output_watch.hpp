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
  /// Names that may never show, and outputs that are meant to differ from a name that they look like.
  std::vector<std::string> declared;
};

/// Notices mistakes that would waste a budget: a misspelt label or input, and outputs that never repeat.
class OutputWatch {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// `alphabet` must outlive it.
  OutputWatch(const Alphabet& alphabet, ExpectedOutputs expected, Warn warn);

  /// Warns, and later throws `InputError`, if outputs do not repeat. It throws for a bad number.
  void add(const Run& run);
  /// A sentence for each label or variable that no output has shown, or that one has shown in a spelling
  /// that does not count. Empty if none.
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
  void check_new_outputs();
  std::string_view look_alike(const std::string& name, bool is_variable, bool is_shown) const;
  std::string describe_novelty() const;

  const Alphabet& alphabet_;
  ExpectedOutputs expected_;
  Warn warn_;
  std::vector<Sighting> sightings_;    ///< By output.
  std::vector<Reception> receptions_;  ///< By input.
  std::vector<bool> is_measured_;      ///< By measure: whether any step has reported it.
  std::size_t checked_outputs_ = 0;
  std::size_t steps_ = 0;
  std::size_t distinct_ = 1;  ///< Outputs seen; a refusal always counts.
  std::size_t returned_ = 0;
  bool has_warned_ = false;
};

}  // namespace assay

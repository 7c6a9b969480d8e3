#pragma once

#include <memory>
#include <string>
#include <vector>

#include "assay/learn/learner.hpp"

namespace assay {

/// The outputs of states that the user knows the system never leaves.
class Absorbing {
 public:
  explicit Absorbing(std::vector<std::string> labels = {}) : labels_(std::move(labels)) {}

  /// Looks at the outputs that `alphabet` has gained. Call it before asking about them.
  void update(const Alphabet& alphabet);
  bool operator[](OutputId output) const { return by_output_[output]; }

  /// How many steps `run` took up to its first absorbing output; all of them if it has none.
  /// Throws `InputError` if another output follows.
  std::size_t steps_until_absorbed(RunView run, const Alphabet& alphabet) const;

 private:
  std::vector<std::string> labels_;
  std::vector<bool> by_output_;
};

/// As `merger`, but every absorbing output leads to a state that takes no input, whatever runs did there.
std::unique_ptr<Merger> with_absorbing(std::unique_ptr<Merger> merger, Absorbing absorbing);

}  // namespace assay

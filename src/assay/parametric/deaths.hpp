#pragma once

#include <cstddef>
#include <map>
#include <utility>

#include "assay/model/run.hpp"
#include "assay/parametric/property_test.hpp"

namespace assay {

/// Runs in which the system died. The model has no such step, so a property that holds on it must hold with
/// room for them to spare.
class Deaths {
 public:
  enum class Room { enough, unknown, lacking };

  void add(const Run& run);
  /// Anything but a property that holds has enough.
  Room room_in(const ParametricTest& test, double confidence) const;

 private:
  struct Count {
    std::size_t deaths = 0;
    std::size_t tries = 0;
  };

  Count runs_;
  /// By output and input: the worst strategy may head for a step that the runs seldom took.
  std::map<std::pair<OutputId, InputId>, Count> steps_;
};

}  // namespace assay

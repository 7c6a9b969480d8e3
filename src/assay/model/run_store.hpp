#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "assay/model/run.hpp"

namespace assay {

/// A stored run. Adding to the store invalidates it.
struct RunView {
  OutputId initial;
  std::span<const Step> steps;
  bool died = false;  ///< These two are as in `Run`.
  InputId unanswered;
  std::span<const double> measured;

  std::span<const double> measured_at(std::size_t position) const {
    return assay::measured_at(measured, steps.size(), position);
  }
};

/// All the runs so far, end to end, at eight bytes a step and eight for each measure.
class RunStore {
 public:
  /// Throws `InputError` past `most_steps`.
  void add(const Run& run);

  std::size_t run_count() const { return first_.size() - 1; }
  /// Resets count.
  std::size_t step_count() const { return first_.back(); }
  RunView operator[](std::size_t run) const {
    RunView view{tape_[first_[run]].output,
                 tape().subspan(first_[run] + 1, first_[run + 1] - first_[run] - 1)};
    view.measured = measured().subspan(first_[run] * width_, (view.steps.size() + 1) * width_);
    if (!deaths_.empty()) mark_death(run, view);
    return view;
  }
  std::size_t death_count() const { return deaths_.size(); }

  /// Every step in order. A reset is a step without an input, and one more of them closes the tape.
  std::span<const Step> tape() const { return tape_; }
  /// By position on the tape, then measure.
  std::span<const double> measured() const { return measured_; }
  /// Where a run's reset is on the tape.
  std::uint32_t position(std::size_t run) const { return first_[run]; }

  /// Positions on the tape take 32 bits.
  static constexpr std::size_t most_steps = 2'000'000'000;

 private:
  void mark_death(std::size_t run, RunView& view) const;

  std::vector<Step> tape_{Step{}};
  std::vector<std::uint32_t> first_{0};
  std::vector<double> measured_;
  std::size_t width_ = 0;                                ///< The number of measures.
  std::vector<std::pair<std::size_t, InputId>> deaths_;  ///< Runs, in order, and their unanswered inputs.
};

}  // namespace assay

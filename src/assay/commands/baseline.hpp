#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assay/campaign/campaign.hpp"
#include "assay/learn/changes.hpp"

namespace assay {

/// The log of an earlier release, and this release's runs to set beside it.
class Baseline {
 public:
  /// `labels` are those of the properties.
  Baseline(double confidence, std::vector<std::string> labels)
      : confidence_(confidence), labels_(std::move(labels)) {}

  /// Reads the log into `alphabet`, which has the system's inputs, and gives its runs to `campaign` as
  /// advice. A run ends where it sends an input that this system lacks.
  void read(const std::string& path, Alphabet& alphabet, const Callbacks& callbacks, Campaign& campaign);
  void add_new(const Run& run, const Alphabet& alphabet);
  /// Runs that may settle a suspected change. There are none after a few rounds.
  std::vector<Experiment> follow_up(const Alphabet& alphabet);
  const Changes& changes(const Alphabet& alphabet);

 private:
  /// Runs from reset to reset, without measurements, and with a death as an output.
  class PlainRuns {
   public:
    void add(const Run& run, const Alphabet& alphabet);
    const RunStore& whole();

   private:
    RunStore store_;
    Run last_;  ///< The next may go on from it.
  };

  double confidence_;
  std::vector<std::string> labels_;
  std::optional<Changes> changes_;  ///< Until the next run.
  std::size_t rounds_ = 0;
  std::size_t follow_up_steps_left_ = 0;
  PlainRuns before_;
  PlainRuns after_;
};

}  // namespace assay

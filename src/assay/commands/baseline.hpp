#pragma once

#include <string>
#include <vector>

#include "assay/campaign/campaign.hpp"
#include "assay/learn/changes.hpp"

namespace assay {

/// The log of an earlier release, and this release's runs to set beside it.
class Baseline {
 public:
  /// Reads the log into `alphabet`, which has the system's inputs, and gives its runs to `campaign` as
  /// advice. A run ends where it sends an input that this system lacks.
  void read(const std::string& path, Alphabet& alphabet, const Callbacks& callbacks, Campaign& campaign);
  void add_new(const Run& run, const Alphabet& alphabet) { after_.add(run, alphabet); }
  std::vector<Change> changes(const Alphabet& alphabet, double confidence) {
    return changes_between(before_.whole(), after_.whole(), alphabet, 1 - confidence);
  }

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

  PlainRuns before_;
  PlainRuns after_;
};

}  // namespace assay

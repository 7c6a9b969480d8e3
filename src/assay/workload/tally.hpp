#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "assay/campaign/findings.hpp"
#include "assay/check/monitor.hpp"
#include "assay/model/run.hpp"
#include "assay/stats/fixed_sample.hpp"
#include "assay/workload/count.hpp"

namespace assay {

/// Why a run went no further.
enum class Ending {
  cut_off,   ///< By the run length or the budget.
  finished,  ///< By the strategy.
  halted,    ///< Its last state refused every input.
};

/// One property's outcomes over the runs of a strategy.
class Tally {
 public:
  /// `is_aim`: the strategy was made for this property, so it finishes only when its model says that nothing
  /// can change any more.
  Tally(Query query, const Model* model, std::span<const Measure> measures, bool is_aim,
        const Purpose& purpose);

  void add(const Run& run, const Alphabet& alphabet, Ending ending);
  Result result() const;
  const Query& query() const { return query_; }

 private:
  Estimate frequency() const;
  Estimate mean_reward() const;
  std::string account() const;

  Query query_;
  Monitor monitor_;
  bool is_aim_;
  Purpose purpose_;
  /// A verdict on a reward cannot rest on an approximate interval.
  std::optional<BoundedMean> bets_;
  std::size_t runs_ = 0;
  std::size_t successes_ = 0;
  std::size_t presumed_ = 0;  ///< Runs that are decided only by the strategy's model.
  std::size_t open_ = 0;
  RunningMean least_;
  RunningMean greatest_;
};

}  // namespace assay

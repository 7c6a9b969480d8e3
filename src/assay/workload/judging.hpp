#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "assay/check/monitor.hpp"
#include "assay/model/experiment.hpp"
#include "assay/model/run_store.hpp"
#include "assay/workload/workload.hpp"

namespace assay {

/// What a run is worth to a query.
struct Judgement {
  Bounds value;
  std::uint32_t steps = 0;   ///< Those of the run that it took to tell, refusals included.
  bool is_by_death = false;  ///< The run left it open, and died.

  bool is_open() const { return value.lower != value.upper; }
};

/// Whether the run's last state refused all that the workload sends there, and so lasts for ever.
/// `workload` must be bound; without one, it must have refused every input.
bool halts(RunView run, const Alphabet& alphabet, const Strategy* workload);

Judgement judge(Monitor& monitor, RunView run, const Alphabet& alphabet, bool halts);

/// Pilots that end a run once all `queries` are decided, if there are any, and that ask the workload's
/// function for inputs, if it has one. Empty if they would do neither.
std::function<std::unique_ptr<Pilot>()> pilots_for(const std::vector<const Query*>& queries,
                                                   const Alphabet& alphabet, const Workload& workload);

}  // namespace assay

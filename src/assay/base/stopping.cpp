#include "assay/base/stopping.hpp"

#include <tbb/task_group.h>

namespace assay {

void run_until_stopped(const std::stop_token& stop, const std::function<void()>& work) {
  tbb::task_group group;
  const auto status = group.run_and_wait([&] {
    const std::stop_callback cancel(stop, [&] { group.cancel(); });
    stop_if_asked();
    work();
  });
  if (status == tbb::canceled) throw Stopped();
}

void stop_if_asked() {
  if (tbb::is_current_task_group_canceling()) throw Stopped();
}

}  // namespace assay

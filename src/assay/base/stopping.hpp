#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <stop_token>

// Ending a long computation from another thread. The request travels as the cancellation of a TBB task
// group, so it reaches nested parallel loops, and no function on the way needs a parameter for it.
namespace assay {

/// Leaves a computation that was asked to stop. There is no result.
class Stopped : public std::exception {
 public:
  const char* what() const noexcept override { return "stopped on request"; }
};

/// Calls `work` on this thread. Once `stop` is requested, it throws `Stopped`, whatever `work` has come to.
void run_until_stopped(const std::stop_token& stop, const std::function<void()>& work);

/// Throws `Stopped` if the enclosing `run_until_stopped` was asked to. A parallel loop then skips its
/// remaining tasks in silence, so call this before using what it computed.
void stop_if_asked();

/// `stop_if_asked` for inner loops: it looks only once in many operations.
class StopPoll {
 public:
  void after(std::size_t operations = 1) {
    unpolled_ += operations;
    if (unpolled_ < operations_between_polls) return;
    unpolled_ = 0;
    stop_if_asked();
  }

 private:
  /// From microseconds of sweeping to some hundredths of a second of exact arithmetic.
  static constexpr std::size_t operations_between_polls = 1U << 14U;

  std::size_t unpolled_ = 0;
};

}  // namespace assay

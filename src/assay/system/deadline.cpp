#include "assay/system/deadline.hpp"

#include <algorithm>
#include <utility>

namespace assay {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

Deadline::Deadline(const Patience& patience)
    : patience_(patience), left_(patience.timeout), last_asked_(Clock::now()) {}

milliseconds Deadline::slice() {
  using Seconds = std::chrono::duration<double>;
  const auto now = Clock::now();
  // A longer gap means that assay itself was suspended, which is not the system's fault.
  left_ -= std::min<Seconds>(now - std::exchange(last_asked_, now), 2 * longest_slice);
  if (patience_.stop.stop_requested()) left_ = std::min<Seconds>(left_, Patience::moment);
  return std::chrono::ceil<milliseconds>(std::clamp<Seconds>(left_, {}, longest_slice));
}

}  // namespace assay

#pragma once

#include <chrono>
#include <stop_token>

namespace assay {

/// How long to wait for a system: `timeout`, but only a moment more once `stop` has been requested.
struct Patience {
  /// What a system gets to finish a reply, or to tidy up, when assay is in a hurry.
  static constexpr std::chrono::milliseconds moment{1000};

  std::chrono::duration<double> timeout{};
  std::stop_token stop;
};

/// One wait, to be spent in slices so that a stop is noticed.
class Deadline {
 public:
  static constexpr std::chrono::milliseconds longest_slice{100};

  explicit Deadline(const Patience& patience);
  /// How long to block next; nothing once the time is up.
  std::chrono::milliseconds slice();

 private:
  const Patience& patience_;
  std::chrono::duration<double> left_;
  std::chrono::steady_clock::time_point last_asked_;
};

}  // namespace assay

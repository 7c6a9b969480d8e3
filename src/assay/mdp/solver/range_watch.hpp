#pragma once

#include <cfenv>

namespace assay {

/// Tells whether this thread's arithmetic has underflowed or overflowed since the watch was made. Bounds on
/// relative rounding errors hold only if it has not.
class RangeWatch {
 public:
  RangeWatch() { std::feclearexcept(flags); }

  bool was_left() const { return std::fetestexcept(flags) != 0; }

 private:
  static constexpr int flags = FE_UNDERFLOW | FE_OVERFLOW;
};

}  // namespace assay

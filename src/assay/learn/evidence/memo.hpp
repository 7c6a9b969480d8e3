#pragma once

#include <cstdint>
#include <vector>

namespace assay::evidence {

/// Recent values of one function of a count. The search asks for the same logarithms over and over.
class Memo {
 public:
  double operator()(std::uint32_t count, auto compute) const {
    Slot& slot = slots_[count % size];
    if (slot.count != count) [[unlikely]]
      slot = {count, compute(count)};
    return slot.value;
  }

 private:
  static constexpr std::uint32_t size = 2048;

  struct Slot {
    std::uint32_t count = UINT32_MAX;
    double value = 0;
  };

  mutable std::vector<Slot> slots_ = std::vector<Slot>(size);
};

}  // namespace assay::evidence

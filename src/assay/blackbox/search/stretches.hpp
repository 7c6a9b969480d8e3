#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "assay/blackbox/model/product_mdp.hpp"

namespace assay::blackbox {

/// A word that is repeated for fewer steps is among the sequences.
inline std::uint32_t least_stretch(std::size_t period) {
  return std::max<std::size_t>(6, 2 * period);
}

/// For how many steps each short word of inputs was repeated from each state.
class Stretches {
 public:
  /// In the best run, and in the next best.
  struct Lengths {
    std::uint32_t first = 0;
    std::uint32_t second = 0;
    std::size_t run_of_first = SIZE_MAX;
  };

  Stretches(const ProductMdp& product, const Paths& paths);

  Lengths of(StateId from, std::span<const InputId> word) const;

 private:
  void add(StateId from, std::span<const InputId> word, std::uint32_t steps, std::size_t run);

  boost::unordered_flat_map<std::uint64_t, Lengths> lengths_;
};

}  // namespace assay::blackbox

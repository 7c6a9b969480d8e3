#include "assay/blackbox/search/stretches.hpp"

#include "assay/blackbox/constants.hpp"

namespace assay::blackbox {
namespace {

std::uint64_t stretch_key(StateId state, std::span<const InputId> word) {
  std::uint64_t hash = state + 1;
  for (const InputId input : word) hash = hash * 0x9E3779B97F4A7C15ULL + input + 1;
  return hash;
}

}  // namespace

Stretches::Stretches(const ProductMdp& product, const Paths& paths) {
  std::vector<InputId> inputs;
  for (std::size_t run = 0; run < paths.size(); ++run) {
    const std::span<const Move> moves = paths[run];
    inputs.clear();
    for (const Move& move : moves) inputs.push_back(product.input[move.choice]);
    for (std::size_t period = 1; period <= longest_cycle && least_stretch(period) <= moves.size(); ++period) {
      const auto word_at = [&](std::size_t at) { return std::span(inputs).subspan(at, period); };
      std::uint32_t steps = period;
      for (std::size_t at = moves.size() - period; at-- > 0;) {
        steps = inputs[at] == inputs[at + period] ? steps + 1 : period;
        if (steps < least_stretch(period)) continue;
        const bool is_later_round = at >= period && moves[at - period].from == moves[at].from &&
                                    std::ranges::equal(word_at(at), word_at(at - period));
        if (!is_later_round) add(moves[at].from, word_at(at), steps, run);
      }
    }
  }
}

void Stretches::add(StateId from, std::span<const InputId> word, std::uint32_t steps, std::size_t run) {
  Lengths& lengths = lengths_[stretch_key(from, word)];
  if (run != lengths.run_of_first) lengths.second = std::max(lengths.second, std::min(steps, lengths.first));
  if (steps <= lengths.first) return;
  lengths.first = steps;
  lengths.run_of_first = run;
}

Stretches::Lengths Stretches::of(StateId from, std::span<const InputId> word) const {
  const auto found = lengths_.find(stretch_key(from, word));
  return found == lengths_.end() ? Lengths() : found->second;
}

}  // namespace assay::blackbox

#include <algorithm>
#include <bit>
#include <utility>

#include "assay/base/stopping.hpp"
#include "assay/check/formula/automaton.hpp"

namespace assay {
namespace {

/// About 200 MB.
constexpr std::size_t most_delayed_edges = std::size_t{1} << 23U;

/// The latest truths of each atom, side by side in one word.
class DelayLines {
 public:
  DelayLines(std::span<const AtomAhead> readings, std::size_t atom_count) : readings_(readings) {
    for (const AtomAhead& reading : readings) delay_ = std::max(delay_, reading.steps);
    std::vector<std::uint32_t> length(atom_count);
    for (const auto [atom, steps] : readings) length[atom] = std::max(length[atom], delay_ - steps);
    for (const std::uint32_t one : length) first_.push_back(first_.back() + one);
  }

  std::uint32_t delay() const { return delay_; }
  std::size_t bits() const { return first_.back(); }

  /// What the inner automaton reads when `letter` comes.
  Letter delayed(std::size_t lines, Letter letter) const {
    Letter read = 0;
    for (std::size_t at = 0; at < readings_.size(); ++at) {
      const auto [atom, steps] = readings_[at];
      read |= ((steps == delay_ ? letter >> atom : lines >> (first_[atom] + delay_ - steps - 1)) & 1U) << at;
    }
    return read;
  }

  std::size_t after(std::size_t lines, Letter letter) const {
    lines <<= 1U;
    for (std::size_t atom = 0; atom + 1 < first_.size(); ++atom) {
      if (first_[atom] == first_[atom + 1]) continue;
      lines = (lines & ~(std::size_t{1} << first_[atom])) | ((letter >> atom) & 1U) << first_[atom];
    }
    return lines & ((std::size_t{1} << bits()) - 1);
  }

 private:
  std::span<const AtomAhead> readings_;
  std::uint32_t delay_ = 0;
  std::vector<std::size_t> first_{0};  ///< By atom, and one more: its lowest bit.
};

/// The inner automaton lags behind, so what is in the lines may decide the formula before it knows.
void decide_early(Automaton& automaton) {
  for (bool has_changed = true; has_changed;) {
    stop_if_asked();
    has_changed = false;
    for (std::size_t at = automaton.states.size(); at-- > 0;) {
      Automaton::State& state = automaton.states[at];
      if (state.edges.empty()) continue;
      const Automaton::Outlook outlook = automaton.states[state.edges[0].to].outlook;
      const auto agrees = [&](const Automaton::Edge& edge) {
        return automaton.states[edge.to].outlook == outlook;
      };
      if (outlook == Automaton::Outlook::open || !std::ranges::all_of(state.edges, agrees)) continue;
      state = {.outlook = outlook};
      has_changed = true;
    }
  }
}

}  // namespace

std::optional<Automaton> behind_delay_lines(const Automaton& inner, std::span<const AtomAhead> readings,
                                            std::size_t atom_count) {
  const DelayLines lines(readings, atom_count);
  // While the lines fill, the number of steps so far takes the place of the inner state.
  const std::size_t stages = lines.delay() + inner.states.size();
  if (std::cmp_greater_equal(lines.bits() + atom_count, std::bit_width(most_delayed_edges / stages)))
    return std::nullopt;

  Automaton whole{.accepting = inner.accepting, .rejecting = inner.rejecting};
  std::vector<std::uint32_t> number(stages << lines.bits(), UINT32_MAX);
  std::vector<std::pair<std::size_t, std::size_t>> found;
  const auto number_of = [&](std::size_t stage, std::size_t contents) {
    const bool is_over =
        stage >= lines.delay() && inner.states[stage - lines.delay()].outlook != Automaton::Outlook::open;
    std::uint32_t& known = number[(stage << lines.bits()) | (is_over ? 0 : contents)];
    if (known != UINT32_MAX) return known;
    found.emplace_back(stage, contents);
    return known = found.size() - 1;
  };
  const Letter all = (Letter{1} << atom_count) - 1;
  for (number_of(0, 0); whole.states.size() < found.size();) {
    const auto [stage, contents] = found[whole.states.size()];
    Automaton::State& state = whole.states.emplace_back();
    const bool is_full = stage >= lines.delay();
    if (is_full) {
      state.outlook = inner.states[stage - lines.delay()].outlook;
      state.marks = inner.states[stage - lines.delay()].marks;
    }
    if (state.outlook != Automaton::Outlook::open) continue;
    state.edges.reserve(all + 1);
    for (Letter letter = 0; letter <= all; ++letter) {
      const std::size_t next =
          is_full ? lines.delay() + inner.after(stage - lines.delay(), lines.delayed(contents, letter))
                  : stage + 1;
      state.edges.push_back({letter, all & ~letter, number_of(next, lines.after(contents, letter))});
    }
  }
  decide_early(whole);
  return whole;
}

}  // namespace assay

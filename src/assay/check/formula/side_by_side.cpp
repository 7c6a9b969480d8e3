#include <utility>

#include "assay/check/formula/automaton.hpp"

namespace assay {
namespace {

constexpr std::size_t most_joint_states = std::size_t{1} << 23U;

/// The same automaton, with one `fatal` state, which is the last.
Automaton with_fatal_last(const Automaton& part, Automaton::Outlook fatal) {
  Automaton sorted{.accepting = part.accepting, .rejecting = part.rejecting};
  std::vector<std::uint32_t> number;
  for (const Automaton::State& state : part.states) {
    number.push_back(sorted.states.size());
    if (state.outlook != fatal) sorted.states.push_back(state);
  }
  const std::uint32_t last = sorted.states.size();
  for (Automaton::State& state : sorted.states) {
    for (Automaton::Edge& edge : state.edges)
      edge.to = part.states[edge.to].outlook == fatal ? last : number[edge.to];
  }
  sorted.states.push_back({.outlook = fatal});
  return sorted;
}

}  // namespace

std::uint32_t Automaton::after_in_parts(std::uint32_t state, Letter letter) const {
  if (states[state].outlook != Outlook::open) return state;
  std::uint32_t next = 0;
  std::uint32_t unit = 1;
  for (const Automaton& part : parts) {
    const std::uint32_t base = part.states.size() - 1;
    const std::uint32_t digit = part.after(state % base, letter);
    if (digit == base) return states.size() - 1;
    next += digit * unit;
    unit *= base;
    state /= base;
  }
  return next;
}

std::optional<Automaton> side_by_side(const std::vector<Automaton>& parts, Automaton::Outlook fatal) {
  using enum Automaton::Outlook;
  // A state is marked if no part is open whose staying so would be fatal.
  Automaton whole{.states = {{.outlook = fatal == fails ? holds : fails, .marks = 1}}};
  bool may_stay_fatally = false;
  bool may_stay_harmlessly = false;
  for (const Automaton& given : parts) {
    if (given.states[0].outlook == fatal || (!given.accepting.empty() && !given.rejecting.empty()))
      return std::nullopt;
    const Automaton& part = whole.parts.emplace_back(with_fatal_last(given, fatal));
    if (whole.states.size() * (part.states.size() - 1) > most_joint_states) return std::nullopt;
    const bool stays_fatally = !(fatal == fails ? part.rejecting : part.accepting).empty();
    may_stay_fatally = may_stay_fatally || stays_fatally;
    may_stay_harmlessly = may_stay_harmlessly || !(fatal == fails ? part.accepting : part.rejecting).empty();
    const std::vector<Automaton::State> before = std::exchange(whole.states, {});
    for (std::size_t digit = 0; digit + 1 < part.states.size(); ++digit) {
      const bool is_open = part.states[digit].outlook == open;
      for (const Automaton::State& state : before) {
        whole.states.push_back(
            {.outlook = is_open ? open : state.outlook, .marks = is_open && stays_fatally ? 0 : state.marks});
      }
    }
  }
  whole.states.push_back({.outlook = fatal});
  if (may_stay_fatally) (fatal == fails ? whole.rejecting : whole.accepting).push_back({.passing = 1});
  if (may_stay_harmlessly) (fatal == fails ? whole.accepting : whole.rejecting).push_back({.recurring = 1});
  return whole;
}

}  // namespace assay

#include "assay/learn/posterior/pools.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "assay/learn/posterior/lottery.hpp"
#include "assay/stats/sampling/simplex.hpp"

namespace assay::pooling {
namespace {

/// A row has up to this many outcomes that it has not shown.
constexpr std::size_t spare_outcomes = 2;
/// A row with this many samples has shown about all its outcomes.
constexpr double revealing_total = 20;
constexpr std::array evennesses{0.35, 0.6, 1.0, 1.7, 3.0, 5.0, 9.0};
constexpr std::array habits{0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0};
/// The prior chance of a fair pool. Without it, the outcomes of fair coins would each be drawn as a little
/// likelier or less likely, and an optimiser would make the most of that.
constexpr double fair_share = 0.1;
/// That of a pool with two slots, for a row with more outcomes.
constexpr double slipping_share = 0.25;

/// The log of the number of ways to give `taken` of `places` each to its own outcome.
double log_arrangements(std::size_t places, std::size_t taken) {
  return log_rise(places - taken + 1, taken);
}

Indices<std::size_t> sizes_of(const Member& member) {
  return {std::max<std::size_t>(member.counts.size(), 2), member.counts.size() + spare_outcomes + 1};
}

/// The outcomes that may fill the first of two slots. The last stands for an unseen one, if there is any.
Indices<std::size_t> leaders_of(const Member& member, std::size_t size) {
  return {0, std::min(member.counts.size() + 1, size)};
}

double count_of(const Member& member, std::size_t outcome) {
  return outcome < member.counts.size() ? member.counts[outcome] : 0;
}

/// The log likelihood of how the outcomes but `leader` divide the last slot, over all their orders.
double log_rest(const Member& member, std::size_t size, std::size_t leader) {
  const std::size_t others = member.counts.size() - (leader < member.counts.size() ? 1 : 0);
  if (size == 2) return 0;
  return log_arrangements(size - 1, others) - (member.total - count_of(member, leader)) * std::log(size - 1);
}

double log_fair(const Member& member, std::size_t size) {
  return log_arrangements(size, member.counts.size()) - member.total * std::log(size);
}

}  // namespace

Pools::Pools(std::span<const Member> members, Random& random) : random_(random) {
  std::size_t widest = 2;
  for (const Member& member : members) widest = std::max(widest, member.counts.size());
  // Sizes are as common as in the well-sampled rows, and one row more that favours small ones.
  log_size_.resize(widest + spare_outcomes + 1);
  for (std::size_t size = 2; size < log_size_.size(); ++size) log_size_[size] = 5 / std::pow(size, 3);
  for (const Member& member : members) {
    if (member.counts.size() > 1 && member.total >= revealing_total) log_size_[member.counts.size()] += 1;
  }
  const double total = std::accumulate(log_size_.begin(), log_size_.end(), 0.0);
  for (double& weight : log_size_) weight = std::log(weight / total);
}

Seat Pools::seat_in(PoolId pool, const Member& member) {
  Seat seat = seat_in(pools_[pool], member);
  seat.pool = pool;
  return seat;
}

Seat Pools::seat_in(const Pool& pool, const Member& member) {
  const std::size_t kinds = member.counts.size();
  const std::size_t slots = pool.chances.size();
  Seat seat{.slots = slots, .size = slots, .log_likelihood = -HUGE_VAL};
  if (slots > most_shared_slots || (slots > 2 && slots < kinds)) return seat;
  const auto odds = [&](std::size_t outcome) {
    const auto found = outcome < kinds ? pool.habits.find(member.outputs[outcome]) : pool.habits.end();
    BySlot odds = found == pool.habits.end() ? BySlot{} : found->second;
    for (double& seen : odds) seen = 1 + seen * habit_;
    return odds;
  };
  Lottery lottery(random_);
  if (slots == 1) {
    for (const std::size_t size : sizes_of(member)) {
      if (lottery.offer(log_size_[size] + log_fair(member, size))) seat.size = size;
    }
    seat.log_likelihood = lottery.log_total();
  } else if (slots == 2) {
    leading_.clear();
    for (std::size_t outcome = 0; outcome <= kinds; ++outcome) {
      const BySlot by_slot = odds(outcome);
      leading_.push_back(by_slot[0] / by_slot[1]);
    }
    const double seen_odds = std::accumulate(leading_.begin(), leading_.end() - 1, 0.0);
    for (const std::size_t size : sizes_of(member)) {
      const double mean_odds = (seen_odds + static_cast<double>(size - kinds)) / size;
      for (const std::size_t leader : leaders_of(member, size)) {
        const double led = count_of(member, leader);
        const double weight = log_size_[size] + std::log(leading_[leader] / mean_odds) +
                              led * pool.log_chances[0] + (member.total - led) * pool.log_chances[1];
        if (lottery.offer(weight + log_rest(member, size, leader))) seat = {{}, slots, size, {leader}};
      }
    }
    seat.log_likelihood = lottery.log_total();
  } else {
    std::array<BySlot, most_shared_slots + 1> prior{};
    for (std::size_t outcome = 0; outcome <= kinds; ++outcome) prior[outcome] = odds(outcome);
    std::array<std::size_t, most_shared_slots> order{};
    for (std::size_t slot = 0; slot < slots; ++slot) order[slot] = std::min(slot, kinds);
    double total_prior = 0;
    do {
      double weight = 0;
      double product = 1;
      for (std::size_t slot = 0; slot < slots; ++slot) {
        weight += count_of(member, order[slot]) * pool.log_chances[slot];
        product *= prior[order[slot]][slot];
      }
      total_prior += product;
      if (lottery.offer(weight + std::log(product))) seat.order = order;
    } while (std::ranges::next_permutation(std::span(order).first(slots)).found);
    seat.log_likelihood =
        lottery.log_total() + log_arrangements(slots, kinds) - std::log(total_prior) + log_size_[slots];
  }
  return seat;
}

Seat Pools::own_seat(const Member& member) {
  const std::size_t kinds = member.counts.size();
  double rises = 0;
  for (const double count : member.counts) rises += log_rise(evenness_, count);
  const double pair_rise = log_rise(2 * evenness_, member.total);
  Seat seat;
  Lottery lottery(random_);
  for (const std::size_t size : sizes_of(member)) {
    const double prior = log_size_[size];
    if (lottery.offer(prior + std::log(fair_share) + log_fair(member, size))) seat = {{}, 1, size};
    const double slipping = size == 2 ? 1 - fair_share : slipping_share;
    for (const std::size_t leader : leaders_of(member, size)) {
      const double led = count_of(member, leader);
      const double weight = log_rise(evenness_, led) + log_rise(evenness_, member.total - led) - pair_rise;
      if (lottery.offer(prior + std::log(slipping) + weight + log_rest(member, size, leader)))
        seat = {{}, 2, size, {leader}};
    }
    if (size == 2) continue;
    const double weight = log_arrangements(size, kinds) + rises - log_rise(size * evenness_, member.total);
    if (lottery.offer(prior + std::log(1 - fair_share - slipping) + weight)) seat = {{}, size, size};
  }
  seat.log_likelihood = lottery.log_total();
  return seat;
}

void Pools::take_slots(Member& member, const Seat& seat) {
  member.size = seat.size;
  member.slots.assign(member.counts.size(), seat.slots - 1);
  if (seat.slots > 2 && !seat.pool.exists()) {
    std::ranges::iota(member.slots, 0);
    return;
  }
  for (std::size_t slot = 0; slot + 1 < seat.slots; ++slot) {
    if (seat.order[slot] < member.counts.size()) member.slots[seat.order[slot]] = slot;
  }
}

void Pools::join(Member& member, const Seat& seat) {
  if (seat.slots == 0) return;
  take_slots(member, seat);
  member.pool = seat.pool;
  if (!seat.pool.exists()) {
    if (free_.empty()) {
      free_.emplace_back(pools_.size());
      pools_.emplace_back();
    }
    member.pool = free_.back();
    free_.pop_back();
    Pool& pool = pools_[member.pool];
    pool.chances.assign(seat.slots, 0);
    for (const auto [slot, count] : std::views::zip(member.slots, member.counts)) pool.chances[slot] += count;
    draw_from_counts(pool);
  }
  ++pools_[member.pool].members;
  note_habits(member, 1);
}

void Pools::note_habits(const Member& member, double change) {
  Pool& pool = pools_[member.pool];
  if (pool.chances.size() > most_shared_slots) return;
  for (const auto [slot, output] : std::views::zip(member.slots, member.outputs)) {
    BySlot& counts = pool.habits[output];
    counts[slot] += change;
    if (counts == BySlot{}) pool.habits.erase(output);
  }
}

Seat Pools::leave(Member& member) {
  if (!member.pool.exists()) return {};
  note_habits(member, -1);
  const PoolId pool = std::exchange(member.pool, PoolId());
  if (--pools_[pool].members > 0) return seat_in(pool, member);
  free_.push_back(pool);
  return own_seat(member);
}

double Pools::chance(const Member& member, std::size_t outcome) const {
  const std::vector<double>& chances = pools_[member.pool].chances;
  const std::size_t slot = member.slots[outcome];
  return chances[slot] / static_cast<double>(slot + 1 < chances.size() ? 1 : member.size - slot);
}

/// Proposes, from the prior, that each shared pool switch between one slot and two. The orders are summed
/// out, since those drawn so far fit the pool's present unevenness.
void Pools::redraw_fairness(std::span<Member> members) {
  std::vector<Pool> proposed(pools_.size());
  std::vector<Pool> present(pools_.size());
  for (std::size_t at = 0; at < pools_.size(); ++at) {
    const std::size_t slots = random_.chance(fair_share) ? 1 : 2;
    if (pools_[at].members < 2 || pools_[at].chances.size() != 3 - slots) continue;
    proposed[at] = {pools_[at].members, std::vector<double>(slots)};
    draw_from_counts(proposed[at]);
    present[at] = {0, pools_[at].chances, pools_[at].log_chances};
  }
  std::vector<double> gain(pools_.size());
  std::vector<std::pair<Member*, Seat>> seats;
  for (Member& member : members) {
    if (!member.pool.exists() || proposed[member.pool].members == 0) continue;
    seats.emplace_back(&member, seat_in(proposed[member.pool], member));
    gain[member.pool] +=
        seats.back().second.log_likelihood - seat_in(present[member.pool], member).log_likelihood;
  }
  for (std::size_t at = 0; at < pools_.size(); ++at) {
    if (proposed[at].members > 0 && random_.chance(std::exp(gain[at]))) pools_[at] = proposed[at];
  }
  for (const auto& [member, seat] : seats) {
    if (pools_[member->pool].chances.size() != seat.slots) continue;
    take_slots(*member, seat);
    note_habits(*member, 1);
  }
}

void Pools::redraw(std::span<Member> members) {
  redraw_fairness(members);
  for (Pool& pool : pools_) std::ranges::fill(pool.chances, 0);
  for (const Member& member : members) {
    if (!member.pool.exists()) continue;
    for (const auto [slot, count] : std::views::zip(member.slots, member.counts))
      pools_[member.pool].chances[slot] += count;
  }
  for (Pool& pool : pools_) {
    if (pool.members > 0) draw_from_counts(pool);
  }
}

/// The pool's `chances` hold its counts on entry.
void Pools::draw_from_counts(Pool& pool) {
  for (double& chance : pool.chances) chance += evenness_;
  draw_shares(pool.chances, random_, pool.chances);
  pool.log_chances.clear();
  for (const double chance : pool.chances) pool.log_chances.push_back(std::log(chance));
}

void Pools::redraw_prior() {
  std::vector<double> of_size(log_size_.size());
  double log_product = 0;
  for (const Pool& pool : pools_) {
    if (pool.members == 0) continue;
    of_size[pool.chances.size()] += 1;
    log_product = std::accumulate(pool.log_chances.begin(), pool.log_chances.end(), log_product);
  }
  evenness_ = draw_from(evennesses, random_, [&](double evenness) {
    double weight = evenness * log_product;
    for (std::size_t size = 2; size < of_size.size(); ++size)
      weight += of_size[size] * (log_gamma(size * evenness) - size * log_gamma(evenness));
    return weight;
  });
  habit_ = draw_from(habits, random_, [&](double habit) {
    double weight = 0;
    for (const Pool& pool : pools_) {
      if (pool.members < 2 || pool.chances.size() < 2) continue;
      for (const BySlot& counts : pool.habits | std::views::values) {
        double seen = 0;
        for (const double count : counts) {
          weight += log_rise(1 / habit, count);
          seen += count;
        }
        weight -= log_rise(pool.chances.size() / habit, seen);
      }
    }
    return weight;
  });
}

}  // namespace assay::pooling

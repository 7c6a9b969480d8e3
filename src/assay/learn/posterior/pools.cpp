#include "assay/learn/posterior/pools.hpp"

#include <algorithm>
#include <numeric>

#include "assay/learn/posterior/lottery.hpp"
#include "assay/stats/sampling/simplex.hpp"

namespace assay::pooling {
namespace {

/// A new pool has up to this many slots that its row has not shown.
constexpr std::size_t spare_slots = 2;
/// A row with this many samples has shown about all its outcomes.
constexpr double revealing_total = 20;
/// The parameter of the Dirichlet prior takes one of these values.
constexpr std::array<double, 7> evennesses{0.35, 0.6, 1, 1.7, 3, 5, 9};
/// The prior chance of a fair pool. Without it, the outcomes of fair coins would each be drawn as a little
/// likelier or less likely, and an optimiser would make the most of that.
constexpr double fair_share = 0.2;
/// How much each member that has an output in some slot adds to the odds that the next one does too.
constexpr double habit_weight = 2;

}  // namespace

Pools::Pools(std::span<const Member> members, Random& random) : random_(random) {
  std::size_t widest = 2;
  for (const Member& member : members) widest = std::max(widest, member.counts.size());
  // Sizes are as common as in the well-sampled rows, and one row more that favours small ones.
  log_size_.resize(widest + spare_slots + 1);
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
  const std::vector<double>& log_chances = pool.log_chances;
  const std::size_t kinds = member.counts.size();
  const std::size_t size = log_chances.size();
  if (size < kinds || size > most_shared_slots) return {.log_likelihood = -HUGE_VAL};
  // By outcome, then slot. One more outcome stands for a slot left empty.
  std::array<std::array<double, most_shared_slots>, most_shared_slots + 1> prior{};
  auto weights = prior;
  prior[kinds].fill(1);
  for (std::size_t outcome = 0; outcome < kinds; ++outcome) {
    const auto habit = pool.habits.find(member.outputs[outcome]);
    for (std::size_t slot = 0; slot < size; ++slot) {
      const double seen = habit == pool.habits.end() ? 0 : habit->second[slot];
      prior[outcome][slot] = 1 + seen * habit_weight;
      weights[outcome][slot] =
          member.counts[outcome] * log_chances[slot] + (seen > 0 ? std::log(prior[outcome][slot]) : 0);
    }
  }

  Seat seat;
  std::array<std::size_t, most_shared_slots> order{};
  for (std::size_t slot = 0; slot < size; ++slot) order[slot] = std::min(slot, kinds);
  Lottery lottery(random_);
  double orders = 0;
  double total_prior = 0;
  do {
    double weight = 0;
    double product = 1;
    for (std::size_t slot = 0; slot < size; ++slot) {
      weight += weights[order[slot]][slot];
      product *= prior[order[slot]][slot];
    }
    orders += 1;
    total_prior += product;
    if (lottery.offer(weight)) seat.order = order;
  } while (std::ranges::next_permutation(std::span(order).first(size)).found);
  seat.log_likelihood = lottery.log_total() + std::log(orders / total_prior);
  return seat;
}

Seat Pools::own_seat(const Member& member) {
  const std::size_t kinds = member.counts.size();
  double uneven = std::log(1 - fair_share) - log_gamma(evenness_) * kinds;
  for (const double count : member.counts) uneven += log_gamma(evenness_ + count);
  Seat seat;
  Lottery lottery(random_);
  for (std::size_t size = std::max<std::size_t>(kinds, 2); size <= kinds + spare_slots; ++size) {
    const double prior = log_size_[size] + log_gamma(size + 1) - log_gamma(size - kinds + 1);
    const double scale = log_gamma(size * evenness_) - log_gamma(size * evenness_ + member.total);
    if (lottery.offer(prior + uneven + scale)) seat = {.own_size = size};
    if (lottery.offer(prior + std::log(fair_share) - member.total * std::log(size)))
      seat = {.own_size = size, .is_fair = true};
  }
  seat.log_likelihood = lottery.log_total();
  return seat;
}

void Pools::take_slots(Member& member, const Seat& seat) const {
  for (std::size_t slot = 0; slot < pools_[member.pool].chances.size(); ++slot) {
    if (seat.order[slot] < member.counts.size()) member.slots[seat.order[slot]] = slot;
  }
}

void Pools::join(Member& member, const Seat& seat) {
  member.slots.resize(member.counts.size());
  member.pool = seat.pool;
  if (seat.pool.exists()) {
    take_slots(member, seat);
  } else if (seat.own_size > 0) {
    if (free_.empty()) {
      free_.emplace_back(pools_.size());
      pools_.emplace_back();
    }
    member.pool = free_.back();
    free_.pop_back();
    std::ranges::iota(member.slots, 0);
    Pool& pool = pools_[member.pool];
    pool.is_fair = seat.is_fair;
    pool.chances = member.counts;
    pool.chances.resize(seat.own_size);
    draw_from_counts(pool);
  }
  if (!member.pool.exists()) return;
  ++pools_[member.pool].members;
  note_habits(member, 1);
}

void Pools::note_habits(const Member& member, double change) {
  Pool& pool = pools_[member.pool];
  if (pool.chances.size() > most_shared_slots) return;
  for (std::size_t at = 0; at < member.slots.size(); ++at)
    pool.habits[member.outputs[at]][member.slots[at]] += change;
}

Seat Pools::leave(Member& member) {
  if (!member.pool.exists()) return {};
  note_habits(member, -1);
  const PoolId pool = std::exchange(member.pool, PoolId());
  if (--pools_[pool].members > 0) return seat_in(pool, member);
  free_.push_back(pool);
  pools_[pool].habits.clear();
  return own_seat(member);
}

/// Proposes, from the prior, that each shared pool switch between fair and not. The orders are summed out,
/// since those drawn so far fit the pool's present unevenness.
void Pools::redraw_fairness(std::span<Member> members) {
  std::vector<Pool> proposed(pools_.size());
  for (std::size_t at = 0; at < pools_.size(); ++at) {
    const bool is_fair = random_.chance(fair_share);
    if (pools_[at].members < 2 || is_fair == pools_[at].is_fair) continue;
    proposed[at] = {pools_[at].members, is_fair, std::vector<double>(pools_[at].chances.size())};
    draw_from_counts(proposed[at]);
  }
  std::vector<Pool> present(pools_.size());
  for (std::size_t at = 0; at < pools_.size(); ++at) present[at].log_chances = pools_[at].log_chances;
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
    if (pools_[member->pool].is_fair != proposed[member->pool].is_fair) continue;
    take_slots(*member, seat);
    note_habits(*member, 1);
  }
}

void Pools::redraw(std::span<Member> members) {
  redraw_fairness(members);
  for (Pool& pool : pools_) std::ranges::fill(pool.chances, 0);
  for (const Member& member : members) {
    if (!member.pool.exists()) continue;
    for (std::size_t at = 0; at < member.slots.size(); ++at) {
      pools_[member.pool].chances[member.slots[at]] += member.counts[at];
    }
  }
  for (Pool& pool : pools_) {
    if (pool.members > 0) draw_from_counts(pool);
  }
  redraw_evenness();
}

/// The pool's `chances` hold its counts on entry.
void Pools::draw_from_counts(Pool& pool) {
  for (double& chance : pool.chances) chance = pool.is_fair ? 1.0 / pool.chances.size() : chance + evenness_;
  if (!pool.is_fair) draw_shares(pool.chances, random_, pool.chances);
  pool.log_chances.clear();
  for (const double chance : pool.chances) pool.log_chances.push_back(std::log(chance));
}

void Pools::redraw_evenness() {
  std::vector<double> of_size(log_size_.size());
  double log_product = 0;
  for (const Pool& pool : pools_) {
    if (pool.members == 0 || pool.is_fair) continue;
    of_size[pool.chances.size()] += 1;
    log_product = std::accumulate(pool.log_chances.begin(), pool.log_chances.end(), log_product);
  }
  Lottery lottery(random_);
  for (const double evenness : evennesses) {
    double weight = evenness * log_product;
    for (std::size_t size = 2; size < of_size.size(); ++size) {
      weight += of_size[size] * (log_gamma(size * evenness) - size * log_gamma(evenness));
    }
    if (lottery.offer(weight)) evenness_ = evenness;
  }
}

}  // namespace assay::pooling

#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "assay/base/random.hpp"
#include "assay/model/ids.hpp"

namespace assay::pooling {

using PoolId = Id<struct PoolTag>;

/// Orders are enumerated, so a pool with more slots is not shared.
inline constexpr std::size_t most_shared_slots = 5;

/// A place for a row. By default, none: its one outcome is certain.
struct Seat {
  PoolId pool;            ///< Nothing for a new one.
  std::size_t slots = 0;  ///< Of the pool.
  std::size_t size = 1;   ///< The row's number of outcomes, seen or not.
  /// By slot but the last: the outcome that fills it, or the number of those seen if it is none of them.
  std::array<std::size_t, most_shared_slots> order{};
  double log_likelihood = 0;
};

/// A row, and the pool whose slots its outcomes fill.
struct Member {
  std::size_t row = 0;
  std::vector<OutputId> outputs;
  std::vector<double> counts;
  double total = 0;
  PoolId pool;                     ///< Nothing if its one outcome is certain.
  std::size_t size = 1;            ///< As in `Seat`.
  std::vector<std::size_t> slots;  ///< By outcome.
};

/// Vectors of probabilities that rows share. Each slot holds one outcome, but the last is divided evenly
/// among all that are left. So one slot makes a fair die, and two make an action that works or else slips at
/// random.
class Pools {
 public:
  Pools(std::span<const Member> members, Random& random);

  /// The order and the size are drawn from their posterior, and the likelihood sums over them all.
  Seat seat_in(PoolId pool, const Member& member);
  Seat own_seat(const Member& member);

  void join(Member& member, const Seat& seat);
  /// Returns the seat that it had.
  Seat leave(Member& member);
  /// Draws every pool's probabilities.
  void redraw(std::span<Member> members);
  /// Draws the parameters of their prior.
  void redraw_prior();

  double chance(const Member& member, std::size_t outcome) const;

 private:
  using BySlot = std::array<double, most_shared_slots>;
  struct Pool {
    std::size_t members = 0;
    std::vector<double> chances;
    std::vector<double> log_chances;
    /// By output: how many members have it in each slot. A crash, say, tends to be the rare outcome.
    boost::unordered_flat_map<std::uint32_t, BySlot> habits;
  };

  Seat seat_in(const Pool& pool, const Member& member);
  void take_slots(Member& member, const Seat& seat);
  void note_habits(const Member& member, double change);
  void redraw_fairness(std::span<Member> members);
  void draw_from_counts(Pool& pool);

  Random& random_;
  std::vector<Pool> pools_;
  std::vector<PoolId> free_;
  std::vector<double> log_size_;  ///< The prior on a row's number of outcomes.
  std::vector<double> leading_;   ///< Scratch space, by outcome.
  double evenness_ = 1;           ///< The parameter of the Dirichlet prior.
  double habit_ = 2;              ///< What a member that has an output in some slot adds to the odds of that.
};

}  // namespace assay::pooling

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "assay/base/random.hpp"
#include "assay/model/ids.hpp"

namespace assay::pooling {

using PoolId = Id<struct PoolTag>;

/// Orders are enumerated, so a row with more outcomes keeps a pool to itself.
inline constexpr std::size_t most_shared_slots = 5;

/// A row, and the pool whose slots its outcomes fill.
struct Member {
  std::size_t row = 0;
  std::vector<OutputId> outputs;
  std::vector<double> counts;
  double total = 0;
  PoolId pool;                     ///< Nothing if its one outcome is certain.
  std::vector<std::size_t> slots;  ///< By outcome.
};

/// A place for a row. By default, none: its one outcome is certain.
struct Seat {
  PoolId pool;               ///< An existing one,
  std::size_t own_size = 0;  ///< or else the size of a new one.
  bool is_fair = false;      ///< Whether the new one gives all its slots the same chance.
  double log_likelihood = 0;
  std::array<std::size_t, most_shared_slots> order{};  ///< By slot of an existing pool: the outcome.
};

/// Vectors of probabilities that rows share, each either fair, like a coin, or from a symmetric Dirichlet
/// prior.
class Pools {
 public:
  Pools(std::span<const Member> members, Random& random);

  /// The order, or the size, is drawn from its posterior, and the likelihood sums over them all.
  Seat seat_in(PoolId pool, const Member& member);
  Seat own_seat(const Member& member);

  void join(Member& member, const Seat& seat);
  /// Returns the seat that it had.
  Seat leave(Member& member);
  /// Draws every pool's probabilities, and then their prior's parameter.
  void redraw(std::span<Member> members);

  std::size_t count() const { return pools_.size() - free_.size(); }
  std::size_t members(PoolId pool) const { return pools_[pool].members; }
  std::span<const double> chances(PoolId pool) const { return pools_[pool].chances; }

 private:
  struct Pool {
    std::size_t members = 0;
    bool is_fair = false;
    std::vector<double> chances;
    std::vector<double> log_chances;
    /// By output, then slot: how many members have it there. A crash, say, tends to be the rare outcome.
    std::map<OutputId, std::array<double, most_shared_slots>> habits;
  };

  Seat seat_in(const Pool& pool, const Member& member);
  void note_habits(const Member& member, double change);
  void take_slots(Member& member, const Seat& seat) const;
  void redraw_fairness(std::span<Member> members);
  void draw_from_counts(Pool& pool);
  void redraw_evenness();

  Random& random_;
  std::vector<Pool> pools_;
  std::vector<PoolId> free_;
  std::vector<double> log_size_;  ///< The prior on a pool's number of slots.
  double evenness_ = 1;
};

}  // namespace assay::pooling

#include "assay/learn/posterior/pooling.hpp"

#include <algorithm>
#include <map>

#include "assay/learn/posterior/lottery.hpp"
#include "assay/learn/posterior/pools.hpp"

// A Dirichlet process mixture, sampled by proposals from the prior (Neal, 2000, algorithm 5). A row takes the
// pool of another row with its input, or that of any row, or a new one.
namespace assay {
namespace {

using namespace pooling;

/// So many samples of a single outcome settle that there is no other worth a slot.
constexpr std::uint64_t certain_total = 300;
/// How many rows a wider group's share of random rows is worth to a narrower one.
constexpr double prior_rows = 2;

constexpr std::size_t warm_up_sweeps = 60;
constexpr int proposals_per_sweep = 2;
constexpr std::size_t sweeps_per_refit = 5;
/// Concentrations have log-uniform priors on a grid, from this up to ten times the number of rows.
constexpr double least_concentration = 0.5;
constexpr double concentration_step = 1.8;

class Sampler {
 public:
  Sampler(const Hypothesis& hypothesis, Random& random)
      : hypothesis_(hypothesis),
        random_(random),
        inputs_(hypothesis.input_count),
        members_(list_members()),
        pools_(members_, random) {
    for (Member& member : members_) {
      if (member.counts.size() > 1) join(member, pools_.own_seat(member));
    }
    tables_ = all_.pooled;
  }

  void sweep() {
    for (Member& member : members_) {
      for (int proposal = 0; proposal < proposals_per_sweep; ++proposal) reseat(member);
    }
    pools_.redraw(members_);
  }

  void redraw_concentrations() {
    std::map<std::pair<InputId, PoolId>, double> guests;
    for (const Member& member : members_) {
      if (member.pool.exists()) guests[{hypothesis_.input_of(member.row), member.pool}] += 1;
    }
    tables_ = guests.size();
    new_pools_ = draw_concentration([&](double value) {
      return pools_.count() * std::log(value) + log_gamma(value) - log_gamma(value + tables_);
    });
    borrowing_ = draw_concentration([&](double value) {
      double weight = 0;
      for (const Group& input : inputs_) weight += log_gamma(value) - log_gamma(value + input.pooled);
      for (const auto& [table, count] : guests) {
        const double share = value * pools_.members(table.second) / all_.pooled;
        weight += log_gamma(share + count) - log_gamma(share);
      }
      return weight;
    });
  }

  void record(RowDraws& draws) const {
    std::vector<double>& chances = draws.chances.emplace_back(hypothesis_.edges.size(), 1);
    for (const Member& member : members_) {
      if (!member.pool.exists()) continue;
      const std::span<const double> slots = pools_.chances(member.pool);
      double seen = 0;
      for (const std::size_t slot : member.slots) seen += slots[slot];
      std::size_t edge = hypothesis_.rows[member.row].first_edge;
      for (const std::size_t slot : member.slots) chances[edge++] = slots[slot] / seen;
      draws.unseen[member.row] += std::max(0.0, 1 - seen);
    }
  }

 private:
  struct Group {
    std::vector<std::size_t> members;
    double rows = 0;  ///< The members, and the rows that are plainly certain.
    double pooled = 0;
  };

  std::vector<Member> list_members() {
    std::vector<Member> members;
    for (std::size_t index = 0; index < hypothesis_.rows.size(); ++index) {
      const Hypothesis::Row& row = hypothesis_.rows[index];
      if (row.total == 0) continue;
      const bool is_open = row.edge_indices().size() > 1 || row.total < certain_total;
      for (Group* group : {&all_, &inputs_[hypothesis_.input_of(index)]}) {
        group->rows += 1;
        if (is_open) group->members.push_back(members.size());
      }
      for (const Hypothesis::Edge& edge : hypothesis_.edges_of(row)) {
        if (edge.output >= outputs_.size()) outputs_.resize(edge.output + 1);
        outputs_[edge.output].rows += 1;
      }
      if (!is_open) continue;
      Member& member = members.emplace_back(Member{.row = index, .total = static_cast<double>(row.total)});
      for (const Hypothesis::Edge& edge : hypothesis_.edges_of(row)) {
        member.outputs.push_back(edge.output);
        member.counts.push_back(edge.count);
      }
    }
    return members;
  }

  Group& input_of(const Member& member) { return inputs_[hypothesis_.input_of(member.row)]; }

  /// The group must have a pooled member.
  PoolId pool_of_someone_in(const Group& group) {
    while (true) {
      const PoolId pool = members_[group.members[random_.below(group.members.size())]].pool;
      if (pool.exists()) return pool;
    }
  }

  /// That a row with one outcome so far has others: by the rows with its output, those with its input, and
  /// all.
  double chance_of_random(const Member& member) {
    double chance = (all_.pooled + 0.5) / all_.rows;
    for (const Group* group : {&input_of(member), &outputs_[member.outputs[0]]}) {
      chance = (group->pooled + prior_rows * chance) / (group->rows - 1 + prior_rows);
    }
    return chance;
  }

  /// From the prior, given the other rows. `member` is in no pool.
  Seat propose(const Member& member) {
    const Group& input = input_of(member);
    if (member.counts.size() == 1 && !random_.chance(chance_of_random(member))) return {};
    if (random_.chance(input.pooled / (input.pooled + borrowing_))) {
      return pools_.seat_in(pool_of_someone_in(input), member);
    }
    const double tables = std::min(tables_, all_.pooled);
    if (random_.chance(tables / (tables + new_pools_)))
      return pools_.seat_in(pool_of_someone_in(all_), member);
    return pools_.own_seat(member);
  }

  void reseat(Member& member) {
    count(member, -1);
    const Seat seat = pools_.leave(member);
    const Seat proposed = propose(member);
    join(member, random_.chance(std::exp(proposed.log_likelihood - seat.log_likelihood)) ? proposed : seat);
  }

  void join(Member& member, const Seat& seat) {
    pools_.join(member, seat);
    count(member, 1);
  }

  void count(const Member& member, double change) {
    if (!member.pool.exists()) return;
    all_.pooled += change;
    input_of(member).pooled += change;
    for (const OutputId output : member.outputs) outputs_[output].pooled += change;
  }

  double draw_concentration(const auto& log_likelihood) {
    Lottery lottery(random_);
    double drawn = least_concentration;
    for (int step = 0;; ++step) {
      const double value = least_concentration * std::pow(concentration_step, step);
      if (value > 10 * (all_.pooled + 1)) return drawn;
      if (lottery.offer(log_likelihood(value))) drawn = value;
    }
  }

  const Hypothesis& hypothesis_;
  Random& random_;
  Group all_;
  std::vector<Group> inputs_;
  std::vector<Group> outputs_;  ///< Without their members.
  std::vector<Member> members_;
  Pools pools_;
  double tables_ = 0;     ///< Pairs of an input and a pool that it uses.
  double borrowing_ = 2;  ///< The concentration of the pools that one input uses.
  double new_pools_ = 2;  ///< The concentration of the pools that all inputs draw on.
};

}  // namespace

RowDraws draw_pooled_rows(const Hypothesis& hypothesis, std::size_t draws, Random& random) {
  RowDraws result{.mean = std::vector<double>(hypothesis.edges.size()),
                  .unseen = std::vector<double>(hypothesis.rows.size())};
  Sampler sampler(hypothesis, random);
  for (std::size_t sweep = 1; sweep <= warm_up_sweeps + draws; ++sweep) {
    sampler.sweep();
    // At first every row has its own pool, which would argue for keeping it so.
    if (sweep >= warm_up_sweeps / 4 && sweep % sweeps_per_refit == 0) sampler.redraw_concentrations();
    if (sweep > warm_up_sweeps) sampler.record(result);
  }
  for (const std::vector<double>& chances : result.chances) {
    for (std::size_t edge = 0; edge < chances.size(); ++edge) result.mean[edge] += chances[edge];
  }
  for (double& mean : result.mean) mean /= draws;
  for (double& unseen : result.unseen) unseen /= draws;
  return result;
}

}  // namespace assay

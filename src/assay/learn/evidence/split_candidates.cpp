#include "assay/learn/evidence/split_candidates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "assay/base/random.hpp"

// A mixture of two sides. Each entrance in turn is shared between them by how well the others foretell its
// runs.
namespace assay::evidence {
namespace {

/// Enough runs to place an entrance, and few enough that the busiest do not decide the sides alone.
constexpr std::size_t sampled_runs = 128;
/// A side's row starts from this many samples of the state's row.
constexpr double prior_samples = 1;
constexpr int most_sweeps = 12;
/// The sides are settled once a sweep moves less than this share of the entrances.
constexpr double settled_share = 0.01;

using Sides = std::array<double, 2>;

/// How often the runs from one entrance left by one exit.
struct Departure {
  std::uint32_t exit = 0;  ///< Its index among those of the state.
  InputId input;
  double count = 0;
  double usual = 0;  ///< The exit's share of its row.
};

struct Entrance {
  std::vector<Departure> departures;
  Sides shares{};
};

class Mixture {
 public:
  Mixture(Folding& folding, std::span<const EdgeId> edges) : by_input_(folding.input_count()) {
    const StateId state = folding[edges[0]].to;
    std::vector<std::uint32_t> first_exit{0};
    for (const InputId input : folding.inputs())
      first_exit.push_back(first_exit.back() + folding.row(state, input).exits.size());
    by_exit_.resize(first_exit.back());
    Random random(folding.length(), state);
    for (const EdgeId edge : edges) {
      const double share = random.chance(0.5) ? 1 : 0;
      entrances_.push_back({departures_after(folding, edge, first_exit), {share, 1 - share}});
      count(entrances_.back(), 1);
    }
  }

  /// Returns the gain.
  double fit() {
    double gain = 0;
    double moved = entrances_.size();
    for (int sweep = 0; sweep < most_sweeps && moved > settled_share * entrances_.size(); ++sweep) {
      gain = moved = 0;
      for (Entrance& entrance : entrances_) {
        const double before = entrance.shares[0];
        gain += place(entrance);
        moved += std::abs(entrance.shares[0] - before);
      }
    }
    return gain;
  }

  std::size_t side_of(std::size_t entrance) const { return entrances_[entrance].shares[1] > 0.5 ? 1 : 0; }

 private:
  static std::vector<Departure> departures_after(Folding& folding, EdgeId edge,
                                                 std::span<const std::uint32_t> first_exit) {
    const std::span<const std::uint32_t> visits = folding.visits(edge);
    const std::size_t runs = std::min(visits.size(), sampled_runs);
    folding.add_work(runs);
    std::vector<EdgeId> exits;
    for (std::size_t run = 0; run < runs; ++run) {
      const std::uint32_t next = visits[run * visits.size() / runs] + 1;
      if (folding.tape()[next].input.exists()) exits.push_back(folding.edge_at(next));
    }
    std::ranges::sort(exits);
    std::vector<Departure> departures;
    for (auto first = exits.begin(), last = first; first != exits.end(); first = last) {
      last = std::upper_bound(first, exits.end(), *first);
      const Folding::Edge& exit = folding[*first];
      const Folding::Row& row = folding.row(exit.row);
      if (row.kinds == 1) continue;
      const auto offset = std::ranges::find(row.exits, *first, &Folding::Exit::edge) - row.exits.begin();
      departures.push_back({static_cast<std::uint32_t>(first_exit[exit.step.input] + offset), exit.step.input,
                            static_cast<double>(last - first), static_cast<double>(exit.count) / row.total});
    }
    return departures;
  }

  void count(const Entrance& entrance, double sign) {
    for (const Departure& departure : entrance.departures) {
      for (const std::size_t side : {0, 1}) {
        by_exit_[departure.exit][side] += sign * entrance.shares[side] * departure.count;
        by_input_[departure.input][side] += sign * entrance.shares[side] * departure.count;
      }
    }
  }

  /// Returns how much likelier the entrance's runs are with two sides than with one.
  double place(Entrance& entrance) {
    count(entrance, -1);
    Sides log_factors{};
    for (const Departure& departure : entrance.departures) {
      const Sides& exit = by_exit_[departure.exit];
      const Sides& input = by_input_[departure.input];
      const auto chance = [&](double taken, double tried) {
        return (taken + prior_samples * departure.usual) / (tried + prior_samples);
      };
      const double pooled = chance(exit[0] + exit[1], input[0] + input[1]);
      for (const std::size_t side : {0, 1})
        log_factors[side] += departure.count * std::log(chance(exit[side], input[side]) / pooled);
    }
    const double share = 1 / (1 + std::exp(log_factors[1] - log_factors[0]));
    entrance.shares = {share, 1 - share};
    count(entrance, 1);
    return std::ranges::max(log_factors) - std::log(std::ranges::max(entrance.shares)) - std::numbers::ln2;
  }

  std::vector<Entrance> entrances_;
  std::vector<Sides> by_exit_;
  std::vector<Sides> by_input_;
};

}  // namespace

SplitCandidate find_split(Folding& folding, std::span<const EdgeId> entrances) {
  Mixture mixture(folding, entrances);
  const double gain = mixture.fit();
  std::array<std::vector<EdgeId>, 2> sides;
  std::array<std::uint64_t, 2> visits{};
  for (std::size_t at = 0; at < entrances.size(); ++at) {
    sides[mixture.side_of(at)].push_back(entrances[at]);
    visits[mixture.side_of(at)] += folding[entrances[at]].count;
  }
  return {std::move(sides[visits[0] < visits[1] ? 0 : 1]), gain};
}

}  // namespace assay::evidence

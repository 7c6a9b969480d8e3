#include "assay/learn/evidence/cloning.hpp"

#include <algorithm>
#include <cmath>

// Baum and Welch's method, on a hidden Markov model whose hidden state is the clone, as Petrov et al.
// (2006) split the symbols of a grammar. A run may then change sides by degrees, where a move of the search
// takes all the runs of an edge or none.
namespace assay::evidence {
namespace {

constexpr int fitting_rounds = 60;
/// From this round on, an edge is pressed towards one clone: its chances are raised to a growing power.
constexpr int first_sharpened_round = 24;
constexpr double last_sharpness = 1.5;
/// A clone's row starts from so many samples of its state's.
constexpr float inherited_samples = 1;
/// An edge may always come back to another clone: each gets this count, and this share of the edge's.
constexpr float spare_count = 0.02F;
constexpr float spare_share = 1e-4F;
/// At first each edge enters one clone, but for this noise. With no counter, a loop mostly stays in its own.
constexpr double first_noise = 0.1;
constexpr double staying_chance = 0.8;

using Clones = std::array<float, clone_count>;
/// By the clone that an edge leaves, then the one that it enters.
using Passage = std::array<Clones, clone_count>;
constexpr Clones ones{1, 1, 1, 1};

float total_of(const Clones& clones) {
  return (clones[0] + clones[1]) + (clones[2] + clones[3]);
}

void add_to(Clones& sum, const Clones& clones, float factor) {
  for (std::size_t clone = 0; clone < clone_count; ++clone) sum[clone] += factor * clones[clone];
}

Clones scaled(const Clones& clones, float factor) {
  Clones product{};
  add_to(product, clones, factor);
  return product;
}

inline Clones times(const Clones& clones, const Passage& passage) {
  Clones product{};
#pragma GCC unroll 4
  for (std::size_t clone = 0; clone < clone_count; ++clone) add_to(product, passage[clone], clones[clone]);
  return product;
}

/// The clone that an edge enters at first, from this one.
std::size_t first_guess(const Folding::Edge& edge, std::size_t clone, std::optional<Counted> counted,
                        Random& random) {
  if (counted) return counted->level_after(edge.step, clone);
  return edge.from == edge.to && random.chance(staying_chance) ? clone : random.below(clone_count);
}

class CloneFit {
 public:
  CloneFit(const Folding& folding, Random& random, std::optional<Counted> counted)
      : folding_(folding), edges_(folding.edges().size()) {
    for (const EdgeId edge : folding.edges()) {
      for (std::size_t clone = 0; clone < clone_count; ++clone) {
        Clones& counts = edges_[edge].counts[clone];
        for (float& count : counts) count = static_cast<float>(first_noise * random.uniform());
        counts[first_guess(folding[edge], clone, counted, random)] += 1;
        counts = scaled(counts, static_cast<float>(folding[edge].count) / total_of(counts) / clone_count);
      }
    }
  }

  Cloning fit() && {
    for (int round = 0; round < fitting_rounds; ++round) {
      const double late =
          std::max(0.0, 1.0 * (round - first_sharpened_round) / (fitting_rounds - first_sharpened_round));
      update_chances(static_cast<float>(std::lerp(1.0, last_sharpness, late)));
      update_counts();
    }
    Cloning cloning(edges_.size());
    for (const EdgeId edge : folding_.edges()) {
      // A clone that never took the edge follows the others.
      const Clones usual = times(ones, edges_[edge].counts);
      for (std::size_t clone = 0; clone < clone_count; ++clone) {
        Clones counts = edges_[edge].counts[clone];
        add_to(counts, usual, spare_share / (1 + total_of(usual)));
        cloning[edge][clone] = std::ranges::max_element(counts) - counts.begin();
      }
    }
    return cloning;
  }

 private:
  struct Edge {
    Passage chances{};   ///< Of its output and the next clone, over the row's chance of that output.
    Passage backward{};  ///< The transpose.
    Passage counts{};
  };

  void update_chances(float sharpness) {
    for (std::size_t index = 0; index < folding_.row_count(); ++index) {
      const Folding::Row& row = folding_.row(index);
      Clones tries{};
      for (const Folding::Exit& exit : row.exits) {
        for (std::size_t clone = 0; clone < clone_count; ++clone)
          tries[clone] += total_of(edges_[exit.edge].counts[clone]);
      }
      for (const Folding::Exit& exit : row.exits) {
        if (folding_[exit.edge].count == 0) continue;
        Edge& edge = edges_[exit.edge];
        const float share = static_cast<float>(folding_[exit.edge].count) / static_cast<float>(row.total);
        for (std::size_t clone = 0; clone < clone_count; ++clone) {
          const float odds =
              (total_of(edge.counts[clone]) / share + inherited_samples) / (tries[clone] + inherited_samples);
          const Clones next = next_clones(exit, clone, sharpness);
          edge.chances[clone] = scaled(next, odds / total_of(next));
          for (std::size_t to = 0; to < clone_count; ++to) edge.backward[to][clone] = edge.chances[clone][to];
        }
      }
    }
  }

  /// Up to a factor.
  Clones next_clones(const Folding::Exit& exit, std::size_t clone, float sharpness) const {
    Clones next{};
    if (exit.output == disabled_output) {
      next[clone] = 1;
      return next;
    }
    const Clones& counts = edges_[exit.edge].counts[clone];
    for (std::size_t to = 0; to < clone_count; ++to)
      next[to] = std::pow(counts[to] + spare_count + spare_share * total_of(counts), sharpness);
    return next;
  }

  void update_counts() {
    for (Edge& edge : edges_) edge.counts = {};
    for (std::uint32_t first = 0, last = 0; first < folding_.length(); first = last) {
      Clones now{1};
      before_.clear();
      do {
        const Clones next = times(now, edges_[folding_.edge_at(last)].chances);
        const float scale = 1 / total_of(next);
        before_.emplace_back(now, scale);
        now = scaled(next, scale);
      } while (folding_.tape()[++last].input.exists());
      Clones later = ones;
      for (std::uint32_t position = last; position-- > first;) {
        Edge& edge = edges_[folding_.edge_at(position)];
        const auto& [from, scale] = before_[position - first];
        later = scaled(later, scale);
#pragma GCC unroll 4
        for (std::size_t clone = 0; clone < clone_count; ++clone)
          add_to(edge.counts[clone], later, from[clone]);
        later = times(later, edge.backward);
      }
    }
    for (Edge& edge : edges_) {
      for (std::size_t clone = 0; clone < clone_count; ++clone) {
        for (std::size_t to = 0; to < clone_count; ++to) edge.counts[clone][to] *= edge.chances[clone][to];
      }
    }
  }

  const Folding& folding_;
  std::vector<Edge> edges_;
  std::vector<std::pair<Clones, float>> before_;  ///< By step of a run: the clones before it, and its scale.
};

}  // namespace

Cloning fit_clones(const Folding& folding, Random& random, std::optional<Counted> counted) {
  return CloneFit(folding, random, counted).fit();
}

}  // namespace assay::evidence

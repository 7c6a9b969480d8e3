#include "assay/learn/evidence/trials.hpp"

#include <cmath>
#include <limits>

#include "assay/learn/evidence/suspicion.hpp"

namespace assay::evidence {
namespace {

/// A smaller gain may be rounding.
constexpr double least_gain = 1e-3;
/// A move that gains this much is kept even if it leaves an input untried at the end.
constexpr double compelling_gain = 30;
/// A trial that has begun may overrun the work limit by this much.
constexpr std::uint64_t grace_work = 200'000;

/// Except in a split, a veto needs this much more evidence than usual. A missing state soon shows as a
/// misfit, but needless ones breed more of their kind and are hard to get rid of.
constexpr double plain_patience = 6;
constexpr double split_patience = 0;
/// The alternatives for an edge are listed still more generously, since the score has the last word.
constexpr double alternative_patience = 8;
/// An alternative that trails by more than this gets no trial.
constexpr double alternative_margin = 6;

/// Opening edges moves every later step of their runs. From this count on, a split first tries a plain copy.
constexpr std::uint32_t least_copied_count = 1024;

constexpr auto failed = -std::numeric_limits<double>::infinity();

EdgeId commonest_exit(const Folding& folding, StateId state) {
  EdgeId commonest;
  for (const InputId input : folding.inputs()) {
    for (const Folding::Exit& exit : folding.row(state, input).exits) {
      if (folding[exit.edge].count > (commonest.exists() ? folding[commonest].count : 0))
        commonest = exit.edge;
    }
  }
  return commonest;
}

}  // namespace

void Trials::take_in(std::uint64_t work) {
  resolver_.resolve(plain_patience);
  resolver_.forget();
  work_limit_ = std::max(work_limit_, folding_.work()) + work;
}

bool Trials::split(std::span<const EdgeId> edges) {
  if (folding_.count_of(edges) >= least_copied_count)
    return split_by_copying(edges) || split_by_opening(edges);
  return split_by_opening(edges) || split_by_copying(edges);
}

/// Only a copy unrolls a loop that long runs have made busy.
bool Trials::split_by_copying(std::span<const EdgeId> edges) {
  folding_.try_copying(edges);
  return finish(plain_patience) > least_gain;
}

bool Trials::split_by_opening(std::span<const EdgeId> edges) {
  const EdgeId busiest = std::ranges::max(edges, {}, [&](EdgeId edge) { return folding_[edge].count; });
  const StateId old = folding_[busiest].to;
  folding_.try_opening(edges);
  const std::vector<Candidate> ranked = resolver_.rank(busiest, split_patience);
  const StateId alternative = ranked[ranked[0].state == old ? 1 : 0].state;
  if (move_open(edges, alternative)) return true;
  if (!alternative.exists()) return false;
  folding_.try_opening(edges);
  return move_open(edges, StateId());
}

bool Trials::move_open(std::span<const EdgeId> edges, StateId to) {
  folding_.attach(edges[0], to);
  for (const EdgeId edge : edges.subspan(1)) folding_.attach(edge, folding_[edges[0]].to);
  return finish(to.exists() ? plain_patience : split_patience) > least_gain;
}

Trials::Placement Trials::replace(EdgeId edge) {
  const StateId old = folding_[edge].to;
  folding_.try_opening({&edge, 1});
  std::vector<Candidate> alternatives = resolver_.rank(edge, alternative_patience);
  // If the edge alone led to its state, a new state would only be that one again.
  const bool led_alone = !folding_.graph_prior().is_entered(old) && old != folding_[edge].from;
  const auto is_own = [&](const Candidate& candidate) {
    return candidate.state == old || (led_alone && !candidate.state.exists());
  };
  const auto current = std::ranges::find_if(alternatives, is_own);
  const double own_score = current == alternatives.end() ? failed : current->score;
  std::erase_if(alternatives, is_own);

  double gain = alternatives.empty() ? failed : alternatives[0].score - own_score;
  if (gain > -alternative_margin) {
    folding_.attach(edge, alternatives[0].state);
    gain = finish(plain_patience);
  } else {
    abandon();
  }
  double lesser_alternatives = 0;
  for (std::size_t at = 1; at < alternatives.size(); ++at)
    lesser_alternatives += std::exp(alternatives[at].score - alternatives[0].score);
  const bool has_moved = gain > least_gain;
  const double odds =
      has_moved ? std::exp(-gain) + lesser_alternatives : std::exp(gain) * (1 + lesser_alternatives);
  return {has_moved, odds / (1 + odds)};
}

bool Trials::merge(StateId state, std::span<const EdgeId> entrances) {
  const EdgeId commonest = commonest_exit(folding_, state);
  if (!commonest.exists()) return false;
  Candidate best;
  for (const EdgeId alike : folding_.edges_with(folding_[commonest].symbol)) {
    if (alike == commonest || folding_[alike].count == 0) continue;
    const double score = likeness(folding_, state, folding_[alike].from);
    if (score > best.score) best = {folding_[alike].from, score};
  }
  if (!best.state.exists()) return false;
  folding_.try_redirecting(entrances, best.state);
  return finish(plain_patience) > least_gain;
}

bool Trials::dissolve(StateId state, std::span<const EdgeId> entrances) {
  folding_.try_opening(entrances);
  for (const EdgeId edge : entrances) {
    std::vector<Candidate> ranked = resolver_.rank(edge, alternative_patience);
    std::erase_if(ranked, [&](const Candidate& alternative) {
      return !alternative.state.exists() || alternative.state == state;
    });
    if (ranked.empty()) {
      abandon();
      return false;
    }
    folding_.attach(edge, ranked[0].state);
  }
  return finish(plain_patience) > least_gain;
}

/// Settles the open edges, keeps the result if it is better, and returns the gain.
double Trials::finish(double patience) {
  double gain = resolver_.resolve(patience, work_limit_ + grace_work) ? folding_.gain() : failed;
  if (is_winding_up_ && gain > 0 && gain < compelling_gain && folding_.has_left_untried()) gain = 0;
  if (gain > least_gain) {
    folding_.keep();
    resolver_.forget();
  } else {
    abandon();
  }
  return gain;
}

void Trials::abandon() {
  folding_.undo();
  resolver_.forget();
}

}  // namespace assay::evidence

#include "assay/blackbox/search/retrace.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <map>

#include "assay/blackbox/constants.hpp"

namespace assay::blackbox {
namespace {

/// The shortest way to a transition, and how often its inputs were sent and led there.
struct Witness {
  std::span<const Move> moves;
  double count = 0;  ///< Of the transition, by any way.
  double attempts = 0;
  double successes = 0;
};

std::vector<Witness> witnesses_in(const ProductMdp& product, const Paths& paths) {
  const auto beginning = [&](std::size_t run) {
    return paths[run].first(std::min<std::size_t>(paths[run].size(), 2 * least_stall));
  };
  const auto extended = [&](std::uint64_t hash, const Move& move) {
    return (hash + product.input[move.choice] + 1) * 0x9E3779B97F4A7C15ULL;
  };
  std::vector<Witness> witnesses(product.mdp().transition_count());
  for (const Move& move : paths.all()) ++witnesses[move.transition].count;
  std::vector<std::uint64_t> hashes(witnesses.size());
  for (std::size_t run = 0; run < paths.size(); ++run) {
    std::uint64_t hash = 0;
    std::size_t length = 0;
    for (const Move& move : beginning(run)) {
      hash = extended(hash, move);
      Witness& witness = witnesses[move.transition];
      if (++length >= witness.moves.size() && !witness.moves.empty()) continue;
      witness.moves = paths[run].first(length);
      hashes[move.transition] = hash;
    }
  }

  boost::unordered_flat_map<std::uint64_t, double> attempts;
  for (const std::uint64_t hash : hashes) attempts[hash] = 0;
  for (std::size_t run = 0; run < paths.size(); ++run) {
    std::uint64_t hash = 0;
    for (const Move& move : beginning(run)) {
      hash = extended(hash, move);
      if (const auto found = attempts.find(hash); found != attempts.end()) ++found->second;
      witnesses[move.transition].successes += hash == hashes[move.transition] ? 1 : 0;
    }
  }
  for (std::size_t at = 0; at < witnesses.size(); ++at) witnesses[at].attempts = attempts[hashes[at]];
  return witnesses;
}

}  // namespace

Retracing::Retracing(const ProductMdp& product, const Routes& routes, const Paths& paths)
    : product_(product) {
  const std::vector<Witness> witnesses = witnesses_in(product, paths);
  // Some outputs are luck wherever they show, as a lost packet is. The run that made a witness does not
  // count.
  struct Recurrence {
    double successes = 1;
    double attempts = 1.5;
  };
  std::map<OutputId, Recurrence> by_output;
  for (const Witness& witness : witnesses) {
    if (witness.moves.empty()) continue;
    Recurrence& recurrence = by_output[product.edge(witness.moves.back().transition)->output];
    const double weight = 1 / std::max(witness.attempts / 4, 1.0);
    recurrence.successes += weight * (witness.successes - 1);
    recurrence.attempts += weight * (witness.attempts - 1);
  }

  for (const Witness& witness : witnesses) {
    if (witness.moves.empty()) continue;
    const Move& last = witness.moves.back();
    const StateId target = product.mdp().target[last.transition];
    const Recurrence usual = by_output[product.edge(last.transition)->output];
    const double rate = (witness.successes - 1 + usual.successes / usual.attempts) / witness.attempts;
    const Routes::Route& route = routes.to[last.from];
    const double by_model = route.chance * product.mdp().probability[last.transition] / (route.steps + 2);
    if (product.objective.settled[target] || rate < least_recurrence ||
        rate / (witness.moves.size() + 1.0) < 2 * by_model)
      continue;
    Target& added = targets_.emplace_back(std::vector<InputId>(), rate / witness.count);
    for (const Move& move : witness.moves) added.inputs.push_back(product.input[move.choice]);
  }
}

std::vector<InputId> Retracing::next(Random& random) {
  Target& target = *std::ranges::max_element(targets_, {}, &Target::weight);
  target.weight /= 1 + target.weight;
  std::vector<InputId> inputs;
  // A shorter way that works becomes the witness.
  const double loss = random.chance(0.5) ? 0 : random.uniform() / 2;
  for (const InputId& input : target.inputs) {
    if (&input == &target.inputs.back() || !random.chance(loss)) inputs.push_back(input);
  }
  for (std::uint32_t step = 0; step < steps_when_lost; ++step)
    inputs.emplace_back(random.below(product_.hypothesis.input_count));
  return inputs;
}

}  // namespace assay::blackbox

#include "assay/learn/evidence/search.hpp"

#include <algorithm>
#include <cmath>

#include "assay/learn/evidence/split_candidates.hpp"

namespace assay::evidence {
namespace {

/// Steps of work that each new step of data pays for, and those that every call gets.
constexpr std::uint64_t work_per_step = 400;
constexpr std::uint64_t work_per_call = 200'000;
/// A trial compares a row for each input, so with many inputs a step pays this much for each instead. A
/// search that is short of time never catches up, and costs more in the end.
constexpr std::uint64_t work_per_input = 30;
constexpr int most_passes = 4;
/// Polishing gets this much work, within bounds for each step of all the data. It ends with a pass that gains
/// few nats.
constexpr std::uint64_t usual_polishing_work = 25'000'000;
constexpr std::uint64_t least_polishing_work_per_step = 60;
constexpr std::uint64_t most_polishing_work_per_step = 500;
constexpr int most_polishing_passes = 6;
constexpr double paying_pass = 10;

/// A decision is reviewed when its own data has grown by this factor, or all data by the second.
constexpr double own_growth = 1.3;
constexpr double overall_growth = 2;

/// A trial costs more the busier its edges, so it must promise more: the log of their count less a discount,
/// and for single edges, of which there are many, a nat for so many of the visits that were tested.
constexpr double misfit_discount = 2;
constexpr double visits_per_nat = 600;
constexpr double least_misfit = 1;
/// Up to this count, an edge or a state is simply placed again, with no screening.
constexpr std::uint32_t thin_count = 32;
/// So is an edge up to this count, as long as its target is in notable doubt.
constexpr std::uint32_t doubtful_count = 256;
constexpr double notable_doubt = 0.02;
/// With fewer entrances than this, those of a state are tested well enough one by one.
constexpr std::size_t least_divided_entrances = 6;
/// A split candidate must promise this many nats, since it costs a state.
constexpr double least_split_gain = 8;

}  // namespace

bool Search::Review::is_due(std::uint32_t new_count, std::uint32_t new_length, double growth) {
  if (new_count < own_growth * count && count < own_growth * new_count && new_length < growth * length)
    return false;
  count = new_count;
  length = new_length;
  return true;
}

void Search::learn(std::span<const Step> tape, std::uint32_t end) {
  const std::uint32_t added = end - folding_.length();
  folding_.extend(tape, end);
  trials_.take_in(work_per_call + std::max(work_per_step, work_per_input * folding_.input_count()) * added);
  folding_.refit();
  for (int pass = 0; pass < most_passes; ++pass) {
    const bool merged = merge_states();
    const bool split = split_states();
    const bool repaired = repair_misfits();
    const bool replaced = replace_thin_edges();
    if (!merged && !split && !repaired && !replaced) break;
  }
}

Search::Search(const Folding& original, const Cloning& cloning) : folding_(original.input_count()) {
  folding_.extend(original.tape(), original.length());
  std::vector<StateId> states(original.state_count() * clone_count);
  std::vector<std::size_t> clone_of{0};
  for (EdgeId edge = folding_.next_open(); edge.exists(); edge = folding_.next_open()) {
    const EdgeId old = original.edge_at(folding_.waiting(edge)[0]);
    const std::size_t clone = cloning[old][clone_of[folding_[edge].from]];
    StateId& state = states[original[old].to * clone_count + clone];
    folding_.attach(edge, state);
    if (!state.exists()) clone_of.push_back(clone);
    state = folding_[edge].to;
  }
}

void Search::polish() {
  const std::uint64_t steps = folding_.length();
  trials_.take_in(std::clamp(usual_polishing_work, least_polishing_work_per_step * steps,
                             most_polishing_work_per_step * steps));
  for (int pass = 0; pass < most_polishing_passes; ++pass) {
    const double before = log_posterior();
    notes_.clear();
    merge_reviews_.clear();
    split_reviews_.clear();
    group_reviews_.clear();
    merge_states();
    replace_thin_edges();
    split_states();
    repair_misfits();
    if (log_posterior() < before + paying_pass) break;
  }
}

bool Search::repair_misfits() {
  bool changed = false;
  for (Suspect& suspect : find_suspects()) {
    // An earlier repair may have moved these edges, or mended what made them look wrong.
    const StateId target = folding_[suspect.edges[0]].to;
    std::erase_if(suspect.edges,
                  [&](EdgeId edge) { return !is_movable(edge) || folding_[edge].to != target; });
    if (suspect.edges.empty()) continue;
    if (!trials_.has_time()) {
      review_of(suspect) = {};
      continue;
    }
    if (changed) suspect.misfit = misfit_(suspect.edges);
    if (!is_notable(suspect)) continue;
    review_of(suspect).failed_misfit = suspect.misfit;
    if (!trials_.split(suspect.edges)) continue;
    changed = true;
    for (const EdgeId edge : suspect.edges) notes(edge) = {};
  }
  return changed;
}

/// Single edges, and all those that enter one state with one output: each of them alone may show too little.
std::vector<Search::Suspect> Search::find_suspects() {
  std::vector<Suspect> suspects;
  const auto test = [&](Suspect suspect) {
    if (!review_of(suspect).is_due(folding_.count_of(suspect.edges), folding_.length(), overall_growth))
      return;
    suspect.misfit = misfit_(suspect.edges);
    if (is_notable(suspect)) suspects.push_back(std::move(suspect));
  };
  std::map<std::pair<StateId, OutputId>, std::vector<EdgeId>> groups;
  for (const EdgeId edge : folding_.edges()) {
    if (!is_movable(edge)) continue;
    test({{edge}});
    groups[{folding_[edge].to, folding_[edge].step.output}].push_back(edge);
  }
  for (auto& [key, edges] : groups) {
    if (edges.size() > 1) test({std::move(edges)});
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::misfit);
  return suspects;
}

bool Search::is_notable(const Suspect& suspect) {
  const std::size_t count = folding_.count_of(suspect.edges);
  const double busyness =
      suspect.edges.size() == 1 ? std::min(count, most_compared_runs) / visits_per_nat : 0;
  const double bar = std::max(least_misfit, std::log(count) - misfit_discount) + busyness;
  return suspect.misfit > bar + own_growth * review_of(suspect).failed_misfit;
}

Search::Review& Search::review_of(const Suspect& suspect) {
  const EdgeId first = suspect.edges[0];
  if (suspect.edges.size() == 1) return notes(first).tested;
  return group_reviews_[{folding_[first].to, folding_[first].step.output}];
}

bool Search::split_states() {
  list_entrances();
  split_reviews_.resize(folding_.state_count());
  bool changed = false;
  for (const StateId state : Indices<StateId>{1, split_reviews_.size()}) {
    const std::span<const EdgeId> edges = entrances_[state];
    if (edges.size() < least_divided_entrances || !trials_.has_time()) continue;
    Review& review = split_reviews_[state];
    if (!review.is_due(folding_.count_of(edges), folding_.length(), overall_growth)) continue;
    const SplitCandidate candidate = find_split(folding_, edges);
    if (candidate.edges.size() < 2 || candidate.gain < least_split_gain + own_growth * review.failed_misfit)
      continue;
    review.failed_misfit = candidate.gain;
    if (!trials_.split(candidate.edges)) continue;
    changed = true;
    review = {};
    list_entrances();
  }
  return changed;
}

bool Search::replace_thin_edges() {
  bool changed = false;
  for (const EdgeId edge : folding_.edges()) {
    if (!is_movable(edge)) continue;
    const std::uint32_t count = folding_[edge].count;
    const bool is_doubtful = notes(edge).doubt > notable_doubt;
    const double growth = is_doubtful ? own_growth : overall_growth;
    if (count > (is_doubtful ? doubtful_count : thin_count)) {
      notes(edge).doubt = 0;
    } else if (trials_.has_time() && notes(edge).placed.is_due(count, folding_.length(), growth)) {
      const Trials::Placement placement = trials_.replace(edge);
      notes(edge).doubt = placement.doubt;
      changed |= placement.has_moved;
    }
  }
  return changed;
}

bool Search::merge_states() {
  list_entrances();
  merge_reviews_.resize(folding_.state_count());
  bool changed = false;
  for (const StateId state : Indices<StateId>{1, merge_reviews_.size()}) {
    const std::span<const EdgeId> edges = entrances_[state];
    const std::uint32_t count = folding_.count_of(edges);
    if (count == 0 || !trials_.has_time()) continue;
    if (!merge_reviews_[state].is_due(count, folding_.length(), overall_growth)) continue;
    // A state with one entrance is dissolved by placing that edge again.
    const bool is_thin = count <= thin_count && edges.size() > 1;
    if (trials_.merge(state, edges) || (is_thin && trials_.dissolve(state, edges))) {
      changed = true;
      list_entrances();
    }
  }
  return changed;
}

void Search::list_entrances() {
  for (std::vector<EdgeId>& edges : entrances_) edges.clear();
  entrances_.resize(folding_.state_count());
  for (const EdgeId edge : folding_.edges()) {
    const StateId to = folding_[edge].to;
    if (is_movable(edge) && folding_[edge].from != to) entrances_[to].push_back(edge);
  }
}

bool Search::is_movable(EdgeId edge) const {
  return folding_[edge].count > 0 && folding_[edge].step.output != disabled_output;
}

Search::EdgeNotes& Search::notes(EdgeId edge) {
  if (edge >= notes_.size()) notes_.resize(folding_.edges().size());
  return notes_[edge];
}

}  // namespace assay::evidence

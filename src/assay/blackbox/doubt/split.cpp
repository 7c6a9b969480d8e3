#include "assay/blackbox/doubt/split.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "assay/blackbox/doubt/what_if.hpp"
#include "assay/stats/betting.hpp"

namespace assay {
namespace {

/// Beyond allowing for the number of contexts. A needless split costs steps, never a wrong verdict.
constexpr double splitting_evidence = 1;
/// A split must be able to move the gain by this share of its distance from the bar.
constexpr double notable_share = 0.3;

struct Anomaly {
  double surprise = 0;
  double leak = 0;  ///< That would explain it, in one direction or the other.
};

Anomaly anomaly_in(const Context& context, const ContextCounts& counts, const Scores& scores) {
  const Game& game = counts.game();
  double deviation = 0;
  double variance = 0;
  double effective_tries = 0;
  Bounds terms;
  counts.for_each_choice(context, [&](StateId, ChoiceId choice) {
    double tries = 0;
    for (const std::size_t transition : game.mdp().transitions(choice)) {
      tries += counts.after(context.history)[transition];
      deviation += counts.after(context.history)[transition] * scores.of_transition[transition];
    }
    if (tries == 0) return;
    // The row's frequencies include these very tries.
    const double effective = tries * (1 - tries / game.tries(choice));
    effective_tries += effective;
    variance += effective * scores.variance[choice];
    for (const std::size_t transition : game.mdp().transitions(choice)) {
      const double score = scores.of_transition[transition];
      terms = {std::min(terms.lower, score), std::max(terms.upper, score)};
    }
  });
  return {std::max(surprise(deviation, variance, terms.upper), surprise(-deviation, variance, -terms.lower)),
          std::min(std::abs(deviation) / effective_tries, 1.0)};
}

/// By the length matched, then state: whether the rest of the pattern can lead to `end`.
std::vector<StateSet> leading_to(const Hypothesis& hypothesis, std::span<const InputId> pattern,
                                 StateId end) {
  std::vector<StateSet> leads(pattern.size() + 1, StateSet(hypothesis.state_count, !end.exists()));
  if (!end.exists()) return leads;
  leads.back()[end] = true;
  for (std::size_t matched = pattern.size(); matched-- > 0;) {
    for (const StateId state : hypothesis.states()) {
      leads[matched][state] =
          std::ranges::any_of(hypothesis.edges_of(hypothesis.row(state, pattern[matched])),
                              [&](const auto& edge) -> bool { return leads[matched + 1][edge.to]; });
    }
  }
  return leads;
}

/// Pairs each state with the part of the pattern that the latest inputs match, as far as the runs get there.
/// One more part is for whatever follows `lasting` after the whole pattern.
class Splitter {
 public:
  Splitter(const Hypothesis& whole, std::span<const InputId> pattern, StateId end,
           std::optional<Step> lasting)
      : whole_(whole),
        pattern_(pattern),
        lasting_(lasting),
        leads_(leading_to(whole, pattern, end)),
        ids_((last_part() + 1) * whole.state_count),
        edges_((last_part() + 1) * whole.edges.size()),
        refusals_((last_part() + 1) * whole.rows.size()) {}

  Hypothesis split(const RunStore& runs) && {
    for (std::size_t run = 0; run < runs.run_count(); ++run) count(runs[run]);
    return result();
  }

 private:
  std::size_t last_part() const { return pattern_.size() + 1; }

  std::size_t part_after(std::size_t part, Step step, StateId to) const {
    if (part == last_part() || (part == pattern_.size() && step == lasting_)) return last_part();
    const std::size_t matched = match_after(pattern_, part, step.input);
    return leads_[matched][to] ? matched : 0;
  }

  void count(RunView run) {
    StateId state = whole_.find_start(run.initial)->to;
    std::size_t part = 0;
    id(state, part);
    for (const Step step : run.steps) {
      if (step.output == disabled_output) {
        ++refusals_[part * whole_.rows.size() + whole_.row_index(state, step.input)];
        continue;
      }
      const Hypothesis::Edge* const edge = whole_.find_edge(state, step);
      Hypothesis::Edge& copy = edges_[part * whole_.edges.size() + (edge - whole_.edges.data())];
      state = edge->to;
      part = part_after(part, step, state);
      copy = {edge->output, id(state, part), copy.count + 1};
    }
  }

  Hypothesis result() const {
    Hypothesis split{
        .input_count = whole_.input_count, .state_count = parts_.size(), .starts = whole_.starts};
    for (auto& start : split.starts) start.to = ids_[start.to];
    for (const auto& [state, part] : parts_) {
      for (const InputId input : whole_.inputs()) {
        Hypothesis::Row row{
            .first_edge = static_cast<std::uint32_t>(split.edges.size()),
            .refusals = refusals_[part * whole_.rows.size() + whole_.row_index(state, input)]};
        for (const std::size_t edge : whole_.row(state, input).edge_indices()) {
          const Hypothesis::Edge& copy = edges_[part * whole_.edges.size() + edge];
          if (copy.count > 0) split.edges.push_back(copy);
          row.total += copy.count;
        }
        row.last_edge = static_cast<std::uint32_t>(split.edges.size());
        split.rows.push_back(row);
      }
    }
    return split;
  }

  StateId id(StateId state, std::size_t part) {
    StateId& known = ids_[part * whole_.state_count + state];
    if (!known.exists()) {
      known = StateId(parts_.size());
      parts_.emplace_back(state, part);
    }
    return known;
  }

  const Hypothesis& whole_;
  std::span<const InputId> pattern_;
  std::optional<Step> lasting_;
  std::vector<StateSet> leads_;
  std::vector<std::pair<StateId, std::size_t>> parts_;  ///< By new state.
  std::vector<StateId> ids_;                            ///< These three by part, then as in `whole_`.
  std::vector<Hypothesis::Edge> edges_;
  std::vector<std::uint64_t> refusals_;
};

}  // namespace

std::optional<Context> exposed_secret(const ContextCounts& counts, const Prospects& prospects) {
  const Scores scores(counts.game(), prospects, counts.game().range.upper);
  WhatIf what_if(counts, prospects, nullptr);
  // Where the model leaves nothing more to gain, any anomaly may be what makes it so hopeful.
  const double gap = std::abs(counts.game().bar.height() - prospects.total());
  const double notable = notable_share * std::min(gap, counts.game().range.upper - prospects.total());
  std::optional<Context> exposed;
  double most = splitting_evidence + std::log1p(static_cast<double>(counts.contexts().size()));
  for (const Context& context : counts.contexts()) {
    if (context.history == Histories::empty) continue;
    const Anomaly anomaly = anomaly_in(context, counts, scores);
    if (anomaly.surprise > most && what_if.shift(context, anomaly.leak, notable) >= notable) {
      most = anomaly.surprise;
      exposed = context;
    }
  }
  return exposed;
}

Hypothesis split_at(const Context& context, const ContextCounts& counts, const RunStore& runs) {
  const Game& game = counts.game();
  const StateId end = context.state.exists() ? game.objective.model_state[context.state] : StateId();
  return Splitter(game.hypothesis, counts.histories().inputs(context.history), end, std::nullopt).split(runs);
}

Hypothesis split_after(const Trigger& trigger, const ContextCounts& counts, const RunStore& runs) {
  return Splitter(counts.game().hypothesis, counts.histories().inputs(trigger.history), {}, trigger.step)
      .split(runs);
}

Hypothesis split_by_output(const Hypothesis& hypothesis) {
  Hypothesis split{.input_count = hypothesis.input_count, .starts = hypothesis.starts};
  std::vector<StateId> originals;
  originals.reserve(hypothesis.state_count);
  for (auto& start : split.starts) originals.push_back(std::exchange(start.to, StateId(originals.size())));
  std::map<std::pair<StateId, OutputId>, StateId> copies;
  for (; split.state_count < originals.size(); ++split.state_count) {
    for (const InputId input : hypothesis.inputs()) {
      Hypothesis::Row& row = split.rows.emplace_back(hypothesis.row(originals[split.state_count], input));
      const auto edges = hypothesis.edges_of(row);
      row.first_edge = static_cast<std::uint32_t>(split.edges.size());
      for (Hypothesis::Edge edge : edges) {
        const auto [copy, is_new] = copies.try_emplace({edge.to, edge.output}, originals.size());
        if (is_new) originals.push_back(edge.to);
        edge.to = copy->second;
        split.edges.push_back(edge);
      }
      row.last_edge = static_cast<std::uint32_t>(split.edges.size());
    }
  }
  return split;
}

}  // namespace assay

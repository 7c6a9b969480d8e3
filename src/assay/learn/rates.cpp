#include "assay/learn/rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "assay/base/text.hpp"
#include "assay/learn/seen.hpp"
#include "assay/model/counts.hpp"
#include "assay/model/output.hpp"
#include "assay/stats/exponential.hpp"

namespace assay {
namespace {

/// The chance of a needless note.
constexpr double false_misfit = 0.01;
constexpr std::size_t most_misfits_named = 3;

/// A state with rates has no other choice.
void drop_untried_beside_rates(Model& model, const std::vector<double>& rates) {
  const Model old = model;
  model.mdp = {};
  model.input.clear();
  model.counts.clear();
  for (const StateId state : old.mdp.states()) {
    for (const ChoiceId choice : old.mdp.choices(state)) {
      if (rates[state] > 0 && row_count(old, choice) == 0) continue;
      for (const std::size_t transition : old.mdp.transitions(choice)) {
        model.mdp.add_transition(old.mdp.target[transition], old.mdp.probability[transition]);
        model.counts.push_back(old.counts[transition]);
      }
      model.mdp.end_choice();
      model.input.push_back(old.input[choice]);
    }
    model.mdp.end_state();
  }
}

std::vector<std::string> misfit_notes(const Model& model, const std::vector<std::vector<double>>& times) {
  std::vector<std::pair<double, std::string>> misfits;
  for (const StateId state : model.mdp.states()) {
    if (times[state].empty() || model.exit_rate[state] == 0) continue;
    const auto [p_value, finding] = test_exponential(times[state], model.exit_rate[state]);
    if (p_value * static_cast<double>(times.size()) >= false_misfit) continue;
    misfits.emplace_back(p_value,
                         fmt::format("The saved rates do not fit: {} stays in `{}` {}.", times[state].size(),
                                     abridged(output_text(model, state)), finding));
  }
  std::ranges::sort(misfits);
  std::vector<std::string> notes;
  for (std::size_t at = 0; at < std::min(misfits.size(), most_misfits_named); ++at)
    notes.push_back(misfits[at].second);
  return notes;
}

}  // namespace

std::vector<std::string> add_rates(Model& model, const RunStore& runs) {
  const std::optional<std::size_t> measure = find_measure(model.alphabet.measures, time_measure);
  if (!measure) return {};
  std::vector<std::vector<double>> times(model.mdp.state_count());
  for_each_transition(model, runs, [&](StateId state, std::size_t, std::span<const double> measured) {
    if (!measured.empty() && measured[*measure] >= 0) times[state].push_back(measured[*measure]);
  });
  std::vector<double> rates(times.size());
  for (const StateId state : model.mdp.states()) {
    const double total = std::accumulate(times[state].begin(), times[state].end(), 0.0);
    if (total == 0) continue;
    rates[state] = static_cast<double>(times[state].size()) / total;
    std::size_t tried = 0;
    for (const ChoiceId choice : model.mdp.choices(state)) tried += row_count(model, choice) > 0 ? 1 : 0;
    if (tried == 1) continue;
    return {fmt::format("The saved model has no rates: `{}` takes both time and a choice of inputs.",
                        abridged(output_text(model, state)))};
  }
  if (std::ranges::max(rates) == 0) return {"The saved model has no rates: no step took any time."};

  drop_untried_beside_rates(model, rates);
  for (const StateId state : model.mdp.states()) {
    // Time passes at a dead end too, and where a chain was never followed further.
    const Indices<ChoiceId> choices = model.mdp.choices(state);
    if (rates[state] == 0 && row_count(model, choices[0]) == 0 &&
        (!model.input[choices[0]].exists() || model.alphabet.inputs.size() == 1))
      rates[state] = 1;
  }
  model.is_chain = std::ranges::min(rates) > 0;
  model.exit_rate = std::move(rates);
  return misfit_notes(model, times);
}

}  // namespace assay

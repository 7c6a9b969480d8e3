#include "assay/workload/risks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "assay/system/play.hpp"

namespace assay {
namespace {

constexpr std::size_t most_likely_runs = 3;
constexpr std::size_t most_risk_sources = 3;
constexpr double least_risk_share = 0.1;
/// Of failing runs and of the others, so many steps are enough to rank them by.
constexpr std::size_t most_studied_steps = 50'000;
/// A source must stand out by so many standard errors.
constexpr double least_risk_score = 2.5;

/// An input, and the output before it; no output stands for any.
using Situation = std::pair<InputId, OutputId>;

struct StudiedRun {
  RunView run;
  std::uint32_t steps = 0;
  double weight = 1;
  bool has_died = false;

  template <class Visit>
  void for_each_step(const Visit& visit) const {
    OutputId before = run.initial;
    for (const auto [input, output] : run.steps.first(steps)) {
      if (output == disabled_output) continue;
      visit(Situation{input, before}, output);
      before = output;
    }
    if (has_died) visit(Situation{run.unanswered, before}, OutputId());
  }
};

struct RunGroup {
  std::vector<StudiedRun> runs;
  std::size_t steps = 0;

  void add(const StudiedRun& run) {
    if (steps > most_studied_steps) return;
    steps += run.steps + 1;
    runs.push_back(run);
  }

  /// The share of the runs that meet each situation.
  std::map<Situation, double> shares() const {
    std::map<Situation, double> shares;
    double total = 0;
    for (const StudiedRun& run : runs) total += run.weight;
    for (const StudiedRun& run : runs) {
      std::set<Situation> met;
      run.for_each_step(
          [&](Situation situation, OutputId) { met.insert({situation, {situation.first, {}}}); });
      for (const Situation& situation : met) shares[situation] += run.weight / total;
    }
    return shares;
  }
};

/// By Levin's attributable fraction.
std::vector<RiskSource> risk_sources(const RunGroup& failing, const RunGroup& passing,
                                     const Alphabet& alphabet) {
  if (passing.runs.empty()) return {};
  std::map<Situation, double> usual = passing.shares();
  std::vector<std::pair<double, Situation>> ranked;
  for (const auto& [situation, share] : failing.shares()) {
    const double base = usual[situation];
    const double mixed = (share + base) / 2;
    const double variance = mixed * (1 - mixed) * (1.0 / failing.runs.size() + 1.0 / passing.runs.size());
    const double fraction = (share - base) / (1 - base);
    // Of equal shares, the rarer situation says more.
    if (share - base > least_risk_score * std::sqrt(std::max(variance, 1e-9)) && fraction >= least_risk_share)
      ranked.emplace_back(std::min(fraction, 1.0) - 1e-6 * base, situation);
  }
  std::ranges::sort(ranked, std::greater());
  std::vector<RiskSource> sources;
  std::set<InputId> named;
  for (const auto& [share, situation] : ranked) {
    const auto [input, before] = situation;
    // An input in any state would only repeat what is said of it in one.
    if (sources.size() == most_risk_sources || (!before.exists() && named.contains(input))) continue;
    if (!before.exists() && alphabet.inputs.size() == 1) continue;
    named.insert(input);
    sources.push_back({alphabet.inputs[input], before.exists() ? alphabet.outputs[before] : "", share});
  }
  return sources;
}

std::vector<std::string> words_of(const StudiedRun& studied, const Alphabet& alphabet) {
  const RunView& run = studied.run;
  const auto shown = [&](OutputId output, std::size_t position) {
    return with_measurements(alphabet.outputs[output], alphabet.measures, run.measured_at(position));
  };
  std::vector<std::string> words{shown(run.initial, 0)};
  for (std::size_t at = 0; at < studied.steps; ++at) {
    if (run.steps[at].output == disabled_output) continue;
    words.push_back(alphabet.inputs[run.steps[at].input]);
    words.push_back(shown(run.steps[at].output, at + 1));
  }
  if (studied.has_died) words.insert(words.end(), {alphabet.inputs[run.unanswered], std::string(died_reply)});
  return words;
}

/// A step's chance is judged by the output before it alone, which is enough to rank runs by.
std::vector<std::vector<std::string>> likeliest_runs(const RunGroup& failing, const RunGroup& passing,
                                                     const Alphabet& alphabet) {
  std::map<OutputId, double> visits;
  std::map<std::pair<Situation, OutputId>, double> moves;
  for (const RunGroup* group : {&failing, &passing}) {
    for (const StudiedRun& run : group->runs) {
      run.for_each_step([&](Situation situation, OutputId output) {
        visits[situation.second] += run.weight;
        moves[{situation, output}] += run.weight;
      });
    }
  }
  std::map<std::vector<Step>, std::pair<double, const StudiedRun*>> distinct;
  for (const StudiedRun& run : failing.runs) {
    std::vector<Step> steps{{InputId(), run.run.initial}};
    double surprise = 0;
    run.for_each_step([&](Situation situation, OutputId output) {
      steps.push_back({situation.first, output});
      surprise -= std::log(moves[{situation, output}] / visits[situation.second]);
    });
    distinct.try_emplace(std::move(steps), surprise, &run);
  }
  std::vector<std::pair<double, const StudiedRun*>> ranked;
  ranked.reserve(distinct.size());
  for (const auto& entry : distinct) ranked.push_back(entry.second);
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), most_likely_runs));
  std::vector<std::vector<std::string>> runs;
  runs.reserve(ranked.size());
  for (const auto& entry : ranked) runs.push_back(words_of(*entry.second, alphabet));
  return runs;
}

}  // namespace

void explain_failures(const Count& count, const RunStore& runs, const Alphabet& alphabet, Result& result) {
  RunGroup failing;
  RunGroup passing;
  for (const auto& [run, judgement, weight] : count.entries()) {
    const StudiedRun studied{runs[run], judgement.steps, weight.value_or(1), judgement.is_by_death};
    if (count.is_failure(judgement)) {
      if (studied.weight > 0 && (!studied.run.died || studied.run.unanswered.exists())) failing.add(studied);
    } else if (!weight && !judgement.is_open()) {
      passing.add(studied);
    }
  }
  if (failing.runs.empty()) return;
  result.risk_sources = risk_sources(failing, passing, alphabet);
  result.likeliest_runs = likeliest_runs(failing, passing, alphabet);
  result.example_run = result.likeliest_runs.front();
}

}  // namespace assay

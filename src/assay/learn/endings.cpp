#include "assay/learn/endings.hpp"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <ranges>
#include <utility>

#include "assay/model/output.hpp"
#include "assay/stats/betting.hpp"

namespace assay {
namespace {

/// A bound on the chance of finding a dependence where there is none. That would cost a question to the user.
constexpr double false_dependence = 0.01;
/// Later steps count as this one.
constexpr std::size_t latest_time = 1000;

OutputId& final_output(Run& run) {
  for (Step& step : std::views::reverse(run.steps)) {
    if (step.output != disabled_output) return step.output;
  }
  return run.initial;
}

/// How often runs were at some point, and how often they ended there.
struct Hazard {
  double visits = 0;
  double ends = 0;
};

/// By output and time.
using Point = std::array<std::size_t, 2>;
using Hazards = boost::unordered_flat_map<Point, Hazard>;

Hazards hazards_of(const EachRun& each_run, const Alphabet& alphabet) {
  Hazards hazards;
  each_run([&](const Run& run) {
    Point point{run.initial, 0};
    for (const Step step : run.steps) {
      ++hazards[point].visits;
      point = {step.output == disabled_output ? point[0] : step.output, std::min(point[1] + 1, latest_time)};
    }
    if (run.died || is_dead_end(run, alphabet)) return;
    ++hazards[point].visits;
    ++hazards[point].ends;
  });
  return hazards;
}

/// For each value of one coordinate, where it is too large for chance: how many more runs ended there than
/// the other coordinate accounts for (Mantel and Haenszel, 1959).
std::vector<double> excess_ends(const Hazards& hazards, std::size_t axis) {
  boost::unordered_flat_map<std::size_t, Hazard> strata;
  std::size_t size = 0;
  for (const auto& [point, hazard] : hazards) {
    strata[point[1 - axis]].visits += hazard.visits;
    strata[point[1 - axis]].ends += hazard.ends;
    size = std::max(size, point[axis] + 1);
  }
  std::vector<double> excess(size);
  std::vector<double> variance(size);
  for (const auto& [point, hazard] : hazards) {
    const auto [visits, ends] = strata[point[1 - axis]];
    if (visits == hazard.visits) continue;
    const double rate = ends / visits;
    excess[point[axis]] += hazard.ends - rate * hazard.visits;
    variance[point[axis]] += rate * (1 - rate) * hazard.visits * (visits - hazard.visits) / (visits - 1);
  }
  const double enough = std::log(2 * static_cast<double>(size) / false_dependence);
  for (std::size_t value = 0; value < size; ++value) {
    if (surprise(std::abs(excess[value]), variance[value], 1) < enough) excess[value] = 0;
  }
  return excess;
}

bool has_excess(const std::vector<double>& excess) {
  return std::ranges::any_of(excess, [](double one) { return one != 0; });
}

}  // namespace

bool is_dead_end(const Run& run, const Alphabet& alphabet) {
  std::vector<InputId> refused;
  for (const Step step : std::views::reverse(run.steps)) {
    if (step.output != disabled_output) break;
    if (!std::ranges::contains(refused, step.input)) refused.push_back(step.input);
  }
  return refused.size() == alphabet.inputs.size();
}

void add_dead_end(Run& run, const Alphabet& alphabet) {
  if (run.died || is_dead_end(run, alphabet)) return;
  for (const InputId input : alphabet.inputs.ids()) run.steps.push_back({input, disabled_output});
  if (!run.measured.empty()) run.measured.resize((run.steps.size() + 1) * alphabet.measures.size(), NAN);
}

Completion::Completion(const EachRun& each_run, Alphabet& alphabet)
    : alphabet_(alphabet), endings_(alphabet.outputs.size()) {
  std::vector<bool> goes_on(endings_.size());
  std::vector<OutputId> lasts;
  each_run([&](const Run& run) {
    OutputId last = run.initial;
    for (const Step step : run.steps) {
      if (step.output != disabled_output) goes_on[std::exchange(last, step.output)] = true;
    }
    if (!run.died && !endings_[last].exists()) endings_[last] = lasts.emplace_back(last);
  });
  for (const OutputId last : lasts) {
    if (goes_on[last]) endings_[last] = alphabet.outputs.intern(alphabet.outputs[last] + end_mark);
  }
}

void Completion::complete(Run& run) const {
  if (run.died) return;
  OutputId& last = final_output(run);
  last = endings_[last];
  add_dead_end(run, alphabet_);
}

void mark_ends(std::span<Run> runs, Alphabet& alphabet, const Alphabet& marked) {
  for (Run& run : runs) {
    OutputId& last = final_output(run);
    const std::string name = alphabet.outputs[last] + end_mark;
    if (marked.outputs.find(name).exists()) last = alphabet.outputs.intern(name);
  }
}

OutputId telling_end(const EachRun& each_run, const Alphabet& alphabet) {
  const Hazards hazards = hazards_of(each_run, alphabet);
  Hazards by_output;
  for (const auto& [point, hazard] : hazards) {
    by_output[{point[0], 0}].visits += hazard.visits;
    by_output[{point[0], 0}].ends += hazard.ends;
  }
  const std::vector<double> excess = excess_ends(by_output, 0);
  const auto is_final = [&](const auto& entry) {
    return entry.second.ends == entry.second.visits && excess[entry.first[0]] > 0;
  };
  // Outputs that come late end more runs in any case. That is put down to the recording only if the time
  // tells more than the output does, and the output no more than the time.
  const bool is_suspect = has_excess(excess) &&
                          (!has_excess(excess_ends(hazards, 1)) || std::ranges::any_of(by_output, is_final));
  if (!is_suspect && !has_excess(excess_ends(hazards, 0))) return {};
  const auto proneness = [](const auto& entry) {
    return std::pair(entry.second.ends / (entry.second.visits + 1), entry.first);
  };
  return OutputId(std::ranges::max_element(by_output, {}, proneness)->first[0]);
}

}  // namespace assay

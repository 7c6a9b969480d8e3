#include "assay/campaign/output_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

/// Of M equally likely outputs, a share of about n/2M has returned by the time that n have been seen. So
/// these leave alone a system with up to 3,000 outputs, and refuse none with fewer than 20,000.
constexpr double least_returning_share = 0.05;
constexpr std::size_t outputs_before_warning = 300;
constexpr std::size_t outputs_before_refusal = 2000;
/// Catches what returns for a while only, such as the time in seconds.
constexpr std::size_t most_outputs = 100'000;
/// A session's id returns within its run. An output counts as back if the run is another, or this much later.
constexpr std::size_t long_absence = 500;

std::vector<std::string> shown_names(const Alphabet& alphabet, bool of_variables) {
  std::set<std::string_view> names;
  for (const OutputId output : alphabet.outputs.ids()) {
    if (output == disabled_output) continue;
    for (const std::string_view part : propositions(alphabet.outputs[output])) {
      names.insert(of_variables ? trimmed(part.substr(0, part.find('='))) : part);
    }
  }
  return {names.begin(), names.end()};
}

std::string describe_unseen(const std::string& what, const std::string& name,
                            const std::vector<std::string>& shown) {
  const std::vector<std::string> nearest = nearest_names(name, shown);
  const std::string hint =
      nearest.empty() ? "" : fmt::format(" (nearest: \"{}\")", joined(nearest, "\", \""));
  return fmt::format("no output has shown the {}{}. If it is spelt right, declare it with [[--labels]].",
                     what, hint);
}

}  // namespace

OutputWatch::OutputWatch(const Alphabet& alphabet, ExpectedOutputs expected, Warn warn)
    : alphabet_(alphabet), expected_(std::move(expected)), warn_(std::move(warn)) {}

void OutputWatch::see(OutputId output, std::size_t run_start) {
  ++steps_;
  Sighting& sighting = sightings_[output];
  if (sighting.has_returned) return;
  if (sighting.first_step == 0) {
    sighting.first_step = steps_;
  } else if (sighting.first_step <= run_start || sighting.first_step + long_absence <= steps_) {
    sighting.has_returned = true;
    ++returned_;
  }
}

void OutputWatch::check_measurements(const Run& run) {
  const std::vector<Measure>& measures = alphabet_.measures;
  if (measures.empty()) return;
  for (; checked_outputs_ < alphabet_.outputs.size(); ++checked_outputs_)
    require_split(alphabet_.outputs[OutputId(checked_outputs_)], measures);
  require_in_range(run.measured, measures);
  is_measured_.resize(measures.size());
  for (std::size_t measure = 0; measure < measures.size(); ++measure) {
    for (std::size_t at = measure; !is_measured_[measure] && at < run.measured.size(); at += measures.size())
      is_measured_[measure] = !std::isnan(run.measured[at]);
  }
}

void OutputWatch::add(const Run& run) {
  check_measurements(run);
  receptions_.resize(alphabet_.inputs.size());
  for (const auto [input, output] : run.steps) {
    receptions_[input] =
        std::max(receptions_[input], output == disabled_output ? Reception::refused : Reception::accepted);
  }
  if (expected_.are_bounded) return;
  const std::size_t outputs = alphabet_.outputs.size();
  sightings_.resize(outputs);
  const std::size_t run_start = steps_;
  see(run.initial, run_start);
  for (const Step step : run.steps) see(step.output, run_start);

  const bool seldom_return = returned_ < least_returning_share * outputs;
  if (outputs > most_outputs || (seldom_return && outputs > outputs_before_refusal)) {
    throw InputError(describe_novelty());
  }
  if (seldom_return && outputs > outputs_before_warning && !std::exchange(has_warned_, true)) {
    warn_(describe_novelty());
  }
}

std::string OutputWatch::describe_novelty() const {
  const std::vector<std::string>& outputs = alphabet_.outputs.names();
  std::string number = "NAME";
  for (const std::string_view part : propositions(outputs.back())) {
    const std::string_view name = trimmed(part.substr(0, part.find('=')));
    const auto value = shown_number(part, name);
    if (value && value != shown_number(outputs[outputs.size() - 2], name)) number = abridged(name);
  }
  return fmt::format(
      "outputs hardly ever repeat: {} steps gave {} different ones, such as `{:.100}` and `{:.100}`. If they "
      "hold a measurement, declare it with [[--measure]] {}. Leave out timestamps and ids.",
      steps_, outputs.size() - 1, outputs[outputs.size() - 2], outputs.back(), number);
}

std::string OutputWatch::always_refused() const {
  std::vector<std::string> names;
  for (const InputId input : Indices<InputId>{0, receptions_.size()}) {
    if (receptions_[input] == Reception::refused) names.push_back('`' + alphabet_.inputs[input] + '`');
  }
  if (names.empty()) return {};
  return fmt::format("the system refused {} every time: a typo, or no run has got to where it is possible",
                     abridged(joined(names, ", ")));
}

std::string OutputWatch::unseen() const {
  const std::vector<std::string>& outputs = alphabet_.outputs.names();
  std::vector<std::string> sentences;
  for (const std::string& label : expected_.labels) {
    if (std::ranges::any_of(outputs, [&](const auto& output) { return shows_label(output, label); }))
      continue;
    sentences.push_back(describe_unseen("label \"" + label + '"', label, shown_names(alphabet_, false)));
  }
  for (const std::string& name : expected_.variables) {
    const auto measure = find_measure(alphabet_.measures, name);
    if (measure && *measure < is_measured_.size() && is_measured_[*measure]) continue;
    const auto shows = [&](const auto& output) {
      return shown_number(output, name) || shows_label(output, name);
    };
    if (std::ranges::any_of(outputs, shows)) continue;
    sentences.push_back(describe_unseen("variable " + name, name, shown_names(alphabet_, true)));
  }
  return joined(sentences, "\n");
}

}  // namespace assay

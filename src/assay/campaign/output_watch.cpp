#include "assay/campaign/output_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/model/output.hpp"
#include "assay/system/play.hpp"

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
                            const std::vector<std::string>& shown, std::string_view advice) {
  const std::vector<std::string> nearest = nearest_names(name, shown);
  const std::string hint =
      nearest.empty() ? "" : fmt::format(" (nearest: \"{}\")", joined(nearest, "\", \""));
  return fmt::format("no output has shown the {}{}. {}If it is spelt right, declare it with [[--labels]].",
                     what, hint, advice);
}

/// Whether `name` stands in `text` as a word of its own, in any case.
bool has_word(std::string_view text, std::string_view name) {
  const auto joins = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte >= 0x80 ||
           std::string_view("_-.").contains(static_cast<char>(byte));
  };
  const std::string padded = ' ' + lower_case(text.substr(0, text.find_last_not_of('.') + 1)) + ' ';
  const std::string word = lower_case(name);
  for (std::size_t at = padded.find(word, 1); at != std::string::npos; at = padded.find(word, at + 1)) {
    if (!joins(padded[at - 1]) && !joins(padded[at + word.size()])) return true;
  }
  return false;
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
    if (output != disabled_output) ++distinct_;
  } else if (sighting.first_step <= run_start || sighting.first_step + long_absence <= steps_) {
    sighting.has_returned = true;
    ++returned_;
  }
}

void OutputWatch::check_new_outputs() {
  for (; checked_outputs_ < alphabet_.outputs.size(); ++checked_outputs_) {
    const std::string& output = alphabet_.outputs[OutputId(checked_outputs_)];
    require_split(output, alphabet_.measures);
    for (const std::string& name : expected_.variables) read_number(output, name);
    if (is_nearly_reserved(output) && output != disabled_reply && output != died_reply &&
        output != continued_reply) {
      warn_(
          fmt::format("`{}` in the recorded runs is read as an output. If it is a refusal, say so with "
                      "[[--disabled-output]].",
                      abridged(output)));
    }
  }
}

void OutputWatch::check_measurements(const Run& run) {
  const std::vector<Measure>& measures = alphabet_.measures;
  if (measures.empty()) return;
  require_in_range(run.measured, measures);
  is_measured_.resize(measures.size());
  for (std::size_t measure = 0; measure < measures.size(); ++measure) {
    for (std::size_t at = measure; !is_measured_[measure] && at < run.measured.size(); at += measures.size())
      is_measured_[measure] = !std::isnan(run.measured[at]);
  }
}

void OutputWatch::add(const Run& run) {
  check_new_outputs();
  check_measurements(run);
  receptions_.resize(alphabet_.inputs.size());
  for (const auto [input, output] : run.steps) {
    receptions_[input] =
        std::max(receptions_[input], output == disabled_output ? Reception::refused : Reception::accepted);
  }
  if (expected_.are_bounded) return;
  sightings_.resize(alphabet_.outputs.size());
  const std::size_t run_start = steps_;
  see(run.initial, run_start);
  for (const Step step : run.steps) see(step.output, run_start);

  const std::size_t outputs = distinct_;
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
      "hold a measurement, declare it with [[--measure {}]]. Leave out timestamps and ids.",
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

/// A proposition that seems meant to show `name`, in an output that does not. Once a label has been shown as
/// it is spelt, only another case, or a list with other signs than `&`, is taken for that.
std::string_view OutputWatch::look_alike(const std::string& name, bool is_variable, bool is_shown) const {
  const auto is_known = [&](std::string_view other) {
    return other != name && (std::ranges::contains(expected_.declared, other) ||
                             std::ranges::contains(expected_.labels, other) ||
                             std::ranges::contains(expected_.variables, other));
  };
  for (const std::string& output : alphabet_.outputs.names()) {
    if (!has_word(output, name) || shows_label(output, name)) continue;
    if (const auto number = shown_number(output, name); number && (is_variable || number == 0)) continue;
    if (output == disabled_reply || output == died_reply || output == continued_reply) continue;
    for (const std::string_view part : propositions(output)) {
      if (!has_word(part, name) || is_known(part) || is_known(trimmed(part.substr(0, part.find('=')))))
        continue;
      const bool is_plain_slip = part.size() == name.size() || part.find_first_of(",;|") != std::string::npos;
      const bool has_number =
          is_variable && part.find_first_of("0123456789", name.size()) != std::string::npos;
      if (!is_shown || is_plain_slip || has_number) return part;
    }
  }
  return {};
}

std::string OutputWatch::unseen() const {
  std::vector<std::string> sentences;
  const auto check = [&](const std::string& name, bool is_variable) {
    const auto shows = [&](const std::string& output) {
      const auto number = shown_number(output, name);
      return shows_label(output, name) || (is_variable ? number || read_number(output, name) : number == 0);
    };
    const auto measure = is_variable ? find_measure(alphabet_.measures, name) : std::nullopt;
    const bool is_shown = (measure && *measure < is_measured_.size() && is_measured_[*measure]) ||
                          std::ranges::any_of(alphabet_.outputs.names(), shows);
    const std::string what = is_variable ? "variable " + name : "label \"" + name + '"';
    if (!is_shown && !std::ranges::contains(expected_.declared, name)) {
      const std::string advice =
          is_variable && !measure
              ? fmt::format("A log's column, or assay's own `elapsed`, needs [[--measure {}]]. ", name)
              : "";
      sentences.push_back(describe_unseen(what, name, shown_names(alphabet_, is_variable), advice));
    } else if (const std::string_view part = look_alike(name, is_variable, is_shown); !part.empty()) {
      sentences.push_back(
          fmt::format("an output has `{}`, which does not count as the {}. Spell it the same, and join facts "
                      "with `&`, as in "
                      "`slow&queue=3`. If it is meant to differ, declare it too with [[--labels]].",
                      abridged(part), what));
    }
  };
  for (const std::string& label : expected_.labels) check(label, false);
  for (const std::string& name : expected_.variables) check(name, true);
  return joined(sentences, "\n");
}

}  // namespace assay

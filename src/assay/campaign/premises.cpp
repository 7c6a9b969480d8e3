#include "assay/campaign/premises.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <map>

#include "assay/base/random.hpp"
#include "assay/stats/betting.hpp"

namespace assay {
namespace {

/// A bound on the chance of a false alarm at one look. Bennett's inequality keeps the real one far lower.
constexpr double false_alarm = 0.01;
/// Drift is sought between the runs before and after these parts of the campaign.
constexpr std::array turning_points{0.05, 0.2, 0.5, 0.8, 0.95};
/// Leftovers are sought after this many of the commonest ends of a run.
constexpr std::size_t compared_endings = 6;
constexpr std::size_t trait_count = turning_points.size() + compared_endings;
/// A working reset echoes the last output this often in a row, after another start, less than once in as
/// many.
constexpr std::size_t telling_echoes = 100;

using Traits = std::bitset<trait_count>;

struct Reply {
  std::uint64_t history = 0;  ///< A hash of the run up to and with the input.
  Step step;
  std::uint32_t run = 0;
};

OutputId last_output(RunView run) {
  for (std::size_t at = run.steps.size(); at-- > 0;) {
    if (run.steps[at].output != disabled_output) return run.steps[at].output;
  }
  return run.initial;
}

bool reset_only_echoes(const RunStore& runs) {
  if (runs.run_count() <= telling_echoes) return false;
  bool varies = false;
  for (std::size_t run = 1; run < runs.run_count(); ++run) {
    if (runs[run].initial != last_output(runs[run - 1])) return false;
    varies = varies || runs[run].initial != runs[0].initial;
  }
  return varies;
}

std::vector<Reply> replies_by_history(const RunStore& runs) {
  std::vector<Reply> replies;
  for (std::uint32_t run = 0; run < runs.run_count(); ++run) {
    const RunView view = runs[run];
    replies.push_back({0, {InputId(), view.initial}, run});
    for (const Step step : view.steps.first(std::min(view.steps.size(), compared_steps))) {
      const Reply& before = replies.back();
      replies.push_back({Random(before.history, (before.step.output << 32U) | step.input)(), step, run});
    }
  }
  std::ranges::sort(replies, {},
                    [](const Reply& reply) { return std::pair(reply.history, reply.step.output); });
  return replies;
}

std::vector<OutputId> commonest_endings(const RunStore& runs, const Alphabet& alphabet) {
  std::vector<std::size_t> counts(alphabet.outputs.size());
  for (std::size_t run = 0; run < runs.run_count(); ++run) ++counts[last_output(runs[run])];
  std::vector<OutputId> endings;
  for (const OutputId output : alphabet.outputs.ids()) endings.push_back(output);
  std::ranges::stable_sort(endings, std::greater(), [&](OutputId output) { return counts[output]; });
  endings.resize(compared_endings);
  return endings;
}

std::vector<Traits> traits_of(const RunStore& runs, const std::vector<OutputId>& endings) {
  std::vector<Traits> traits(runs.run_count());
  for (std::size_t run = 1; run < runs.run_count(); ++run) {
    std::size_t trait = 0;
    for (const double point : turning_points) traits[run][trait++] = run >= point * runs.run_count();
    for (const OutputId ending : endings) traits[run][trait++] = last_output(runs[run - 1]) == ending;
  }
  return traits;
}

/// How much more often than expected the runs with a trait got a reply (Mantel and Haenszel, 1959).
struct Surplus {
  double deviation = 0;
  double variance = 0;
};
using Surpluses = std::map<Step, std::array<Surplus, trait_count>>;

void compare(std::span<const Reply> alike, const std::vector<Traits>& traits, Surpluses& surpluses) {
  const auto tally = [&](std::span<const Reply> replies) {
    std::array<double, trait_count> counts{};
    for (const Reply& reply : replies) {
      for (std::size_t trait = 0; trait < trait_count; ++trait)
        counts[trait] += traits[reply.run][trait] ? 1 : 0;
    }
    return counts;
  };
  const auto all = static_cast<double>(alike.size());
  const auto with_trait = tally(alike);
  while (!alike.empty()) {
    const Step step = alike.front().step;
    const auto same =
        std::span(alike.begin(), std::ranges::find_if(alike, [&](auto& at) { return at.step != step; }));
    const auto observed = tally(same);
    const double share = static_cast<double>(same.size()) / all;
    // A change may touch one input or all of them.
    for (auto* const surplus :
         {&surpluses[step], step.input.exists() ? &surpluses[{InputId(), step.output}] : nullptr}) {
      for (std::size_t trait = 0; surplus != nullptr && trait < trait_count; ++trait) {
        (*surplus)[trait].deviation += observed[trait] - share * with_trait[trait];
        (*surplus)[trait].variance +=
            share * (1 - share) * with_trait[trait] * (all - with_trait[trait]) / (all - 1);
      }
    }
    alike = alike.subspan(same.size());
  }
}

Surpluses surpluses_in(const RunStore& runs, const std::vector<Traits>& traits) {
  const std::vector<Reply> replies = replies_by_history(runs);
  Surpluses surpluses;
  for (auto first = replies.begin(); first != replies.end();) {
    const auto last =
        std::find_if(first, replies.end(), [&](auto& reply) { return reply.history != first->history; });
    if (first->step != std::prev(last)->step) compare({first, last}, traits, surpluses);
    first = last;
  }
  return surpluses;
}

struct Alarm {
  std::size_t trait = 0;
  std::string change;
};

/// The most surprising surplus among the first `traits_used`, if it is too great for chance.
std::optional<Alarm> loudest_alarm(const Surpluses& surpluses, std::size_t traits_used,
                                   const Alphabet& alphabet) {
  double most = std::log(2.0 * static_cast<double>(traits_used * (surpluses.size() + 1)) / false_alarm);
  std::optional<Alarm> alarm;
  for (const auto& [step, by_trait] : surpluses) {
    for (std::size_t trait = 0; trait < traits_used; ++trait) {
      const auto [deviation, variance] = by_trait[trait];
      const double found = surprise(std::abs(deviation), variance, 1);
      if (found <= most) continue;
      most = found;
      alarm = {trait, fmt::format("the same inputs lead to \"{}\" {} often", alphabet.outputs[step.output],
                                  deviation > 0 ? "more" : "less")};
    }
  }
  return alarm;
}

}  // namespace

std::optional<std::string> broken_premise(const RunStore& runs, const Alphabet& alphabet) {
  if (reset_only_echoes(runs))
    return "The reset does not reset: every run starts where the one before it ended.";
  const std::vector<OutputId> endings = commonest_endings(runs, alphabet);
  const auto alarm = loudest_alarm(surpluses_in(runs, traits_of(runs, endings)), trait_count, alphabet);
  if (!alarm) return std::nullopt;
  if (alarm->trait < turning_points.size()) {
    return fmt::format(
        "The system drifts, or its reset does not reset everything: from about run {:.0f} on, {}.",
        std::ceil(turning_points[alarm->trait] * runs.run_count()), alarm->change);
  }
  return fmt::format("The reset does not reset everything: after a run that ended in \"{}\", {}.",
                     alphabet.outputs[endings[alarm->trait - turning_points.size()]], alarm->change);
}

std::optional<std::string> difference_since(const RunStore& runs, std::size_t first_new,
                                            const Alphabet& alphabet) {
  std::vector<Traits> traits(runs.run_count());
  for (std::size_t run = first_new; run < runs.run_count(); ++run) traits[run][0] = true;
  return loudest_alarm(surpluses_in(runs, traits), 1, alphabet).transform([](const Alarm& alarm) {
    return alarm.change;
  });
}

}  // namespace assay

#include "assay/report/strategy_words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "assay/base/text.hpp"
#include "assay/model/strategy_clock.hpp"
#include "assay/report/conditions.hpp"
#include "assay/report/numbers.hpp"
#include "assay/report/used_rules.hpp"

namespace assay {
namespace {

using Inputs = std::vector<InputId>;
using OutputsByLine = std::map<std::size_t, Names>;

std::string capitalised(std::string text) {
  if (text.front() >= 'a' && text.front() <= 'z') text.front() += 'A' - 'a';
  return text;
}

std::string weights_line(const Strategy::Rule& rule, const Alphabet& alphabet) {
  double total = 0;
  for (std::size_t at = 0; at < rule.inputs.size(); ++at) total += rule.weight(at);
  std::vector<std::string> shares;
  shares.reserve(rule.inputs.size());
  for (std::size_t at = 0; at < rule.inputs.size(); ++at)
    shares.push_back(fmt::format("\"{}\" ({})", abridged(alphabet.inputs[rule.inputs[at]]),
                                 percent(rule.weight(at) / total)));
  return shares.empty() ? "Stop." : fmt::format("At each step, send {}.", fmt::join(shares, " or "));
}

class Narrator {
 public:
  Narrator(const Strategy& strategy, std::span<const std::string> example)
      : strategy_(strategy), is_reached_(strategy.memories.size()) {
    follow(example);
    for (const OutputId output : Indices<OutputId>{0, strategy.start.size()})
      arrive(strategy.start[output], output);
    // The list grows as it is walked.
    for (std::size_t at = 0; at < reached_.size(); ++at) {
      for (const auto& [step, to] : used_edges(reached_[at])) arrive(to, step.output);
    }
    for (const MemoryId memory : reached_) {
      if (stops(memory)) continue;
      plan_.push_back(memory);
      number_[memory] = plan_.size();
    }
  }

  std::vector<std::string> lines(std::size_t most_lines) const {
    if (plan_.empty()) return {};
    if (auto lines = by_output(most_lines); !lines.empty()) return lines;
    std::vector<std::string> lines;
    if (const std::string first = start_line(); !first.empty()) lines.push_back(first);
    const std::size_t shown = std::min(plan_.size(), most_lines);
    for (const MemoryId memory : std::span(plan_).first(shown)) lines.push_back(plan_line(memory));
    if (shown < plan_.size())
      lines.push_back(
          fmt::format("And {}; a saved strategy has them all.", counted(plan_.size() - shown, "more line")));
    return lines;
  }

 private:
  const Alphabet& alphabet() const { return strategy_.alphabet; }
  const std::vector<Strategy::Rule>& rules(MemoryId memory) const { return strategy_.memories[memory].rules; }

  void follow(std::span<const std::string> run) {
    MemoryId memory;
    for (std::size_t at = 0; at < run.size(); at += 2) {
      const OutputId output = alphabet().outputs.find(run[at]);
      memory = at == 0 ? strategy_.after_reset(output)
                       : strategy_.after(memory, {alphabet().inputs.find(run[at - 1]), output});
      arrive(memory, output);
    }
  }

  void arrive(MemoryId memory, OutputId output) {
    if (!memory.exists()) return;
    if (!is_reached_[memory]) reached_.push_back(memory);
    is_reached_[memory] = true;
    const auto [entry, is_new] = memory_after_.emplace(output, memory);
    follows_outputs_ &= is_new || same_rules(entry->second, memory);
  }

  bool same_rules(MemoryId one, MemoryId other) const {
    const auto same = [](const Strategy::Rule& a, const Strategy::Rule& b) {
      return a.from_time == b.from_time && a.inputs == b.inputs;
    };
    return std::ranges::equal(rules(one), rules(other), same);
  }

  bool stops(MemoryId memory) const {
    return std::ranges::all_of(rules(memory), [](const Strategy::Rule& rule) { return rule.inputs.empty(); });
  }

  std::vector<Strategy::Edge> used_edges(MemoryId memory) const {
    std::vector<Strategy::Edge> edges;
    for (const Strategy::Edge& edge : strategy_.memories[memory].edges) {
      const auto sends = [&](const Strategy::Rule& rule) {
        return std::ranges::contains(rule.inputs, edge.step.input);
      };
      if (edge.to.exists() && std::ranges::any_of(rules(memory), sends)) edges.push_back(edge);
    }
    return edges;
  }

  std::string send(const Inputs& inputs) const {
    if (inputs.empty()) return "stop";
    if (inputs.size() > 1 && inputs.size() == alphabet().inputs.size()) return "send any input at random";
    Names names;
    for (const InputId input : inputs) names.emplace_back(alphabet().inputs[input]);
    return fmt::format("send {}{}", listed(names), inputs.size() > 1 ? " at random" : "");
  }

  /// What a memory does, and how that changes with the steps taken. It goes without saying that it stops at
  /// the deadline.
  std::string action(MemoryId memory) const {
    if (stops(memory)) return "stop";
    std::span<const Strategy::Rule> timed = rules(memory);
    if (timed.back().inputs.empty() && timed.back().from_time == deadline_)
      timed = timed.first(timed.size() - 1);
    std::vector<std::string> later;
    for (const Strategy::Rule& rule : timed.subspan(1, std::min(timed.size(), most_listed) - 1)) {
      later.push_back(fmt::format("after {}, {}",
                                  strategy_.tick > 0 ? fmt::format("{} {}", clock_measure(strategy_),
                                                                   rounded(rule.from_time * strategy_.tick))
                                                     : counted(rule.from_time, "step"),
                                  send(rule.inputs)));
    }
    if (timed.size() > most_listed) later.emplace_back("and so on");
    return later.empty() ? send(timed[0].inputs)
                         : fmt::format("{} ({})", send(timed[0].inputs), fmt::join(later, "; "));
  }

  /// Nothing unless the last output is all that the strategy needs to remember.
  std::vector<std::string> by_output(std::size_t most_lines) const {
    const std::string first = action(plan_.front());
    if (std::ranges::all_of(plan_, [&](MemoryId memory) { return action(memory) == first; }))
      return {capitalised(first) + " every time."};
    if (!follows_outputs_) return {};
    std::vector<std::string> lines;
    std::vector<Names> groups;
    for (const auto& [output, memory] : memory_after_) {
      if (stops(memory)) continue;
      const std::string what = action(memory);
      const auto group = static_cast<std::size_t>(std::ranges::find(lines, what) - lines.begin());
      if (group == most_lines) return {};
      if (group == lines.size()) lines.push_back(what);
      groups.resize(lines.size());
      groups[group].emplace_back(alphabet().outputs[output]);
    }
    groups = telling_signs(std::move(groups));
    // An instruction for "3 others" could not be followed, but one group may be all the rest.
    const auto is_long = [](const Names& signs) { return signs.size() > most_listed; };
    if (std::ranges::count_if(groups, is_long) > 1) return {};
    for (std::size_t at = 0; at < lines.size(); ++at) {
      lines[at] =
          fmt::format("{}, {}.", is_long(groups[at]) ? "Otherwise" : "On " + listed(groups[at]), lines[at]);
    }
    std::ranges::stable_partition(lines, [](const std::string& line) { return line.starts_with("On "); });
    return lines;
  }

  /// The number of a memory's line; 0 for the end of the run.
  std::size_t number(MemoryId memory) const { return stops(memory) ? 0 : number_.at(memory); }

  std::string branches(const OutputsByLine& outputs_by_line, std::size_t own) const {
    const auto go = [&](std::size_t line) {
      return line == 0 ? "stop" : line == own ? "repeat" : fmt::format("go to {}", line);
    };
    if (outputs_by_line.size() == 1) {
      const std::size_t line = outputs_by_line.begin()->first;
      return line == own + 1 ? "" : fmt::format("Then {}.", go(line));
    }
    std::vector<Names> groups;
    for (const auto& [line, outputs] : outputs_by_line) groups.push_back(outputs);
    groups = telling_signs(std::move(groups));
    std::vector<std::string> parts;
    for (const auto& [line, outputs] : outputs_by_line) {
      if (parts.size() == most_listed) {
        parts.emplace_back("and so on");
        break;
      }
      parts.push_back(fmt::format("on {}, {}", listed(groups[parts.size()]), go(line)));
    }
    return parts.empty() ? "" : capitalised(fmt::format("{}.", fmt::join(parts, "; ")));
  }

  std::string start_line() const {
    OutputsByLine outputs_by_line;
    for (const OutputId output : Indices<OutputId>{0, strategy_.start.size()}) {
      if (strategy_.start[output].exists())
        outputs_by_line[number(strategy_.start[output])].emplace_back(alphabet().outputs[output]);
    }
    const std::string text = branches(outputs_by_line, 0);
    return text.empty() ? text : "Reset. " + text;
  }

  std::string plan_line(MemoryId memory) const {
    OutputsByLine outputs_by_line;
    for (const auto& [step, to] : used_edges(memory)) {
      Names& outputs = outputs_by_line[number(to)];
      const std::string_view output = alphabet().outputs[step.output];
      if (!std::ranges::contains(outputs, output)) outputs.push_back(output);
    }
    const std::string next = branches(outputs_by_line, number(memory));
    return fmt::format("{}. {}.{}{}", number(memory), capitalised(action(memory)), next.empty() ? "" : " ",
                       next);
  }

  const Strategy& strategy_;
  std::uint32_t deadline_ = last_change(strategy_);
  std::vector<bool> is_reached_;
  std::vector<MemoryId> reached_;
  std::vector<MemoryId> plan_;  ///< The reached memories that send something.
  std::map<MemoryId, std::size_t> number_;
  std::map<OutputId, MemoryId> memory_after_;
  bool follows_outputs_ = true;
};

}  // namespace

std::vector<std::string> strategy_words(const Strategy& strategy, std::span<const std::string> example_run,
                                        std::size_t most_lines) {
  if (strategy.memories.size() == 1 && strategy.otherwise.exists() && strategy.memories[0].rules.size() == 1)
    return {weights_line(strategy.memories[0].rules[0], strategy.alphabet)};
  return Narrator(with_used_rules(strategy), example_run).lines(most_lines);
}

}  // namespace assay

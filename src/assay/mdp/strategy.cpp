#include "assay/mdp/strategy.hpp"

#include <algorithm>
#include <utility>

#include "assay/base/stopping.hpp"

namespace assay {
namespace {

class Assembler {
 public:
  Assembler(const Mdp& mdp, const Interface& interface)
      : mdp_(mdp), interface_(interface), memory_of_(mdp.state_count()) {}

  Assembled run(std::span<const Start> starts,
                const std::function<std::vector<ChoiceRule>(StateId)>& rules) && {
    Strategy& strategy = result_.strategy;
    for (std::size_t start = 0; start < starts.size(); ++start)
      outcomes_.push_back({interface_.first_output(start), starts[start]});
    take_outcomes([&](OutputId output, MemoryId memory) { entry(strategy.start, output) = memory; });
    StopPoll poll;
    for (std::size_t at = 0; at < result_.state.size(); ++at) {
      poll.after();
      strategy.memories.push_back(make_memory(rules(result_.state[at])));
    }
    for (const auto& [output, memory] : arrivals_) {
      MemoryId& known = entry(strategy.recovery, output);
      if (!strategy.memories[memory].rules.empty()) known = std::min(known, memory);
    }
    return std::move(result_);
  }

 private:
  struct Shown {
    OutputId output;
    Start outcome;
  };

  static MemoryId& entry(std::vector<MemoryId>& table, OutputId output) {
    table.resize(std::max<std::size_t>(table.size(), output + 1));
    return table[output];
  }

  /// Passes on the memory of the likeliest state for each output.
  void take_outcomes(auto consume) {
    std::ranges::stable_sort(outcomes_, {}, [](const Shown& shown) {
      return std::pair(shown.output, -shown.outcome.probability);
    });
    for (std::size_t at = 0, likeliest = 0; at < outcomes_.size(); ++at) {
      const auto [output, outcome] = outcomes_[at];
      if (at > 0 && output == outcomes_[likeliest].output) {
        const StateId taken = outcomes_[likeliest].outcome.state;
        if (taken != outcome.state) result_.mistaken_for.push_back(taken);
        continue;
      }
      likeliest = at;
      MemoryId& memory = memory_of_[outcome.state];
      if (!memory.exists()) {
        memory = MemoryId(result_.state.size());
        result_.state.push_back(outcome.state);
      }
      arrivals_.emplace_back(output, memory);
      consume(output, memory);
    }
    outcomes_.clear();
  }

  Strategy::Memory make_memory(const std::vector<ChoiceRule>& rules) {
    Strategy::Memory memory;
    std::vector<ChoiceId> used;
    for (const ChoiceRule& rule : rules) {
      if (rule.choices.empty() && memory.rules.empty()) continue;
      std::vector<InputId>& inputs = memory.rules.emplace_back(rule.from_time).inputs;
      for (const ChoiceId choice : rule.choices) {
        const InputId input = interface_.input(choice);
        inputs.push_back(input.exists() ? input : InputId(0));
        if (input.exists() && !std::ranges::contains(used, choice)) used.push_back(choice);
      }
    }
    std::ranges::sort(used);
    for (const ChoiceId choice : used) {
      for (const std::size_t transition : mdp_.transitions(choice)) {
        if (const OutputId output = interface_.output(transition); output.exists())
          outcomes_.push_back({output, {mdp_.target[transition], mdp_.probability[transition]}});
      }
      const InputId input = interface_.input(choice);
      take_outcomes([&](OutputId output, MemoryId to) { memory.edges.push_back({{input, output}, to}); });
    }
    std::ranges::sort(memory.edges, {}, &Strategy::Edge::step);
    return memory;
  }

  const Mdp& mdp_;
  const Interface& interface_;
  std::vector<MemoryId> memory_of_;
  std::vector<Shown> outcomes_;
  std::vector<std::pair<OutputId, MemoryId>> arrivals_;
  Assembled result_;
};

}  // namespace

std::vector<ChoiceRule> rules_of(const Policy& policy, StateId state, std::uint32_t last_time) {
  std::vector<ChoiceRule> rules;
  ChoiceId before;
  for (std::uint32_t time = 0; time <= last_time; ++time) {
    const ChoiceId choice = policy(state, time);
    if (choice == std::exchange(before, choice)) continue;
    rules.emplace_back(time);
    if (choice.exists()) rules.back().choices.push_back(choice);
  }
  return rules;
}

std::vector<ChoiceRule> rules_of(const Solution& solution, StateId state,
                                 std::optional<std::uint32_t> horizon) {
  if (horizon == 0) return {};
  std::vector<ChoiceRule> rules{{0, {solution.best[state]}}};
  if (!solution.switches.empty()) {
    for (std::size_t at = solution.first_switch[state]; at < solution.first_switch[state + 1]; ++at)
      rules.push_back({solution.switches[at].from_time, {solution.switches[at].choice}});
  }
  if (horizon) rules.emplace_back(*horizon);
  return rules;
}

Assembled assemble_strategy(const Mdp& mdp, std::span<const Start> starts, const Interface& interface,
                            const std::function<std::vector<ChoiceRule>(StateId)>& rules) {
  return Assembler(mdp, interface).run(starts, rules);
}

}  // namespace assay

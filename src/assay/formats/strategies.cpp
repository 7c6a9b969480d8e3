#include "assay/formats/strategies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "assay/formats/json_field.hpp"

namespace assay {
namespace {

using nlohmann::json;

/// Version 2 adds weights, `otherwise`, `tick` and `measures`. A strategy without them is written as
/// version 1.
constexpr std::uint32_t format_version = 2;
constexpr std::string_view strategy_format = "assay strategy";
constexpr std::string_view experiments_format = "assay experiments";

std::string dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

json input_names(std::span<const InputId> inputs, const Alphabet& alphabet) {
  json names = json::array();
  for (const InputId input : inputs) names.push_back(alphabet.inputs[input]);
  return names;
}

json by_output(const std::vector<MemoryId>& memories, const Alphabet& alphabet) {
  json table = json::object();
  for (const OutputId output : Indices<OutputId>{0, memories.size()}) {
    if (memories[output].exists()) table[alphabet.outputs[output]] = std::size_t{memories[output]};
  }
  return table;
}

std::string memory_json(const Strategy& strategy, std::size_t id) {
  const Alphabet& alphabet = strategy.alphabet;
  json rules = json::array();
  for (const Strategy::Rule& rule : strategy.memories[id].rules) {
    rules.push_back({{"from_step", rule.from_time}, {"send", input_names(rule.inputs, alphabet)}});
    if (!rule.weights.empty()) rules.back()["weights"] = rule.weights;
  }
  json next = json::object();
  for (const auto& [step, to] : strategy.memories[id].edges) {
    next[alphabet.inputs[step.input]][alphabet.outputs[step.output]] =
        to.exists() ? json(std::size_t{to}) : json();
  }
  const double stop = strategy.memories[id].stop;
  return fmt::format(R"({{"id":{},"rules":{},"next":{}{}}})", id, dump(rules), dump(next),
                     stop > 0 ? fmt::format(R"(,"stop":{})", stop) : "");
}

std::uint32_t least_version(const Strategy& strategy) {
  const auto has_weights = [](const Strategy::Memory& memory) {
    return std::ranges::any_of(memory.rules,
                               [](const Strategy::Rule& rule) { return !rule.weights.empty(); });
  };
  const bool is_plain = !strategy.otherwise.exists() && strategy.tick == 0 &&
                        strategy.alphabet.measures.empty() &&
                        std::ranges::none_of(strategy.memories, has_weights);
  return is_plain ? 1 : 2;
}

void require_format(const JsonField& root, std::string_view format) {
  if (!root.has("format") || !root["format"].is(format))
    root.fail(fmt::format("this is not an {} file", format));
  if (const auto version = root["version"].count(); version == 0 || version > format_version) {
    root.fail(fmt::format("the file has version {}, and this release of assay reads up to version {}",
                          version, format_version));
  }
}

template <class SymbolId>
void read_symbols(const JsonField& list, Symbols<SymbolId>& symbols) {
  for (const JsonField& name : list.items()) {
    if (name.text().empty() || symbols.find(name.text()).exists())
      name.fail("this name is empty or repeated");
    symbols.intern(name.text());
  }
}

std::vector<InputId> read_inputs(const JsonField& list, const Alphabet& alphabet) {
  std::vector<InputId> inputs;
  for (const JsonField& name : list.items()) inputs.push_back(name.find(alphabet.inputs, name.text()));
  return inputs;
}

std::vector<MemoryId> read_by_output(const JsonField& table, const Strategy& strategy) {
  std::vector<MemoryId> memories(strategy.alphabet.outputs.size());
  for (const std::string& output : table.keys()) {
    memories[table.find(strategy.alphabet.outputs, output)] =
        MemoryId(table[output].index(strategy.memories.size()));
  }
  return memories;
}

std::vector<double> read_weights(const JsonField& list, std::size_t inputs) {
  constexpr double greatest_weight = 1e100;
  std::vector<double> weights;
  for (const JsonField& weight : list.items()) {
    weights.push_back(weight.number());
    if (weights.back() <= 0 || weights.back() > greatest_weight) weight.fail("expected a weight above 0");
  }
  if (weights.size() != inputs) list.fail("expected one weight for each input to send");
  return weights;
}

Strategy::Memory read_memory(const JsonField& field, const Strategy& strategy) {
  const Alphabet& alphabet = strategy.alphabet;
  Strategy::Memory memory{.stop = field.has("stop") ? field["stop"].chance() : 0};
  for (const JsonField& rule : field["rules"].items()) {
    const auto time = static_cast<std::uint32_t>(rule["from_step"].count());
    if (!memory.rules.empty() && time <= memory.rules.back().from_time)
      rule.fail("rules must be in order of from_step");
    memory.rules.push_back({time, read_inputs(rule["send"], alphabet)});
    if (rule.has("weights"))
      memory.rules.back().weights = read_weights(rule["weights"], memory.rules.back().inputs.size());
  }
  const JsonField next = field["next"];
  for (const std::string& input : next.keys()) {
    const JsonField replies = next[input];
    for (const std::string& output : replies.keys()) {
      const Step step{next.find(alphabet.inputs, input), replies.find(alphabet.outputs, output)};
      const JsonField to = replies[output];
      memory.edges.push_back(
          {step, to.is_null() ? MemoryId() : MemoryId(to.index(strategy.memories.size()))});
    }
  }
  std::ranges::sort(memory.edges, {}, &Strategy::Edge::step);
  return memory;
}

Strategy read_strategy(const JsonField& root) {
  require_format(root, strategy_format);
  Strategy strategy;
  if (root.has("property")) strategy.property = root["property"].text();
  if (root.has("rewards")) {
    for (const JsonField& rule : root["rewards"].items()) strategy.rewards.push_back(rule.text());
  }
  read_symbols(root["inputs"], strategy.alphabet.inputs);
  read_symbols(root["outputs"], strategy.alphabet.outputs);
  const std::vector<JsonField> memories = root["memories"].items();
  strategy.memories.resize(memories.size());
  for (std::size_t id = 0; id < memories.size(); ++id) {
    if (memories[id]["id"].count() != id) memories[id].fail("memories must be numbered in order, from 0");
    strategy.memories[id] = read_memory(memories[id], strategy);
  }
  strategy.start = read_by_output(root["start"], strategy);
  if (root.has("recovery")) strategy.recovery = read_by_output(root["recovery"], strategy);
  if (root.has("otherwise")) strategy.otherwise = MemoryId(root["otherwise"].index(memories.size()));
  if (root.has("tick")) strategy.tick = root["tick"].number();
  if (strategy.tick < 0) root["tick"].fail("expected a time above 0");
  if (root.has("measures")) {
    for (const JsonField& name : root["measures"].items())
      strategy.alphabet.measures.push_back({name.text()});
  }
  return strategy;
}

json experiment_json(const Experiment& experiment, std::size_t strategy) {
  json stakes = json::array();
  for (const Stake& stake : experiment.stakes)
    stakes.push_back({{"test", stake.test}, {"amount", stake.amount}});
  return {{"strategy", strategy},
          {"seed", experiment.seed},
          {"max_steps", experiment.max_steps},
          {"explore", experiment.explore},
          {"steps_when_lost", experiment.steps_when_lost},
          {"suffix", input_names(experiment.suffix, experiment.strategy->alphabet)},
          {"timed", experiment.is_timed},
          {"stakes", std::move(stakes)}};
}

Experiment read_experiment(const JsonField& field,
                           std::span<const std::shared_ptr<const Strategy>> strategies) {
  Experiment experiment{.strategy = strategies[field["strategy"].index(strategies.size())],
                        .seed = field["seed"].count(UINT64_MAX),
                        .max_steps = static_cast<std::uint32_t>(field["max_steps"].count()),
                        .explore = field["explore"].chance(),
                        .steps_when_lost = static_cast<std::uint32_t>(field["steps_when_lost"].count())};
  if (field.has("workload")) experiment.workload = strategies[field["workload"].index(strategies.size())];
  experiment.is_timed = field["timed"].truth();
  experiment.suffix = read_inputs(field["suffix"], experiment.strategy->alphabet);
  for (const JsonField& stake : field["stakes"].items()) {
    experiment.stakes.push_back({stake["test"].text(), stake["amount"].number()});
  }
  return experiment;
}

}  // namespace

std::string strategy_json(const Strategy& strategy) {
  const Alphabet& alphabet = strategy.alphabet;
  std::string text = fmt::format("{{\n  \"format\": \"{}\",\n  \"version\": {},\n", strategy_format,
                                 least_version(strategy));
  const auto add = [&](std::string_view key, const json& value) {
    text += fmt::format("  \"{}\": {},\n", key, dump(value));
  };
  if (!strategy.property.empty()) add("property", strategy.property);
  if (!strategy.rewards.empty()) add("rewards", strategy.rewards);
  add("inputs", alphabet.inputs.names());
  add("outputs", std::vector(alphabet.outputs.names().begin() + 1, alphabet.outputs.names().end()));
  add("start", by_output(strategy.start, alphabet));
  add("recovery", by_output(strategy.recovery, alphabet));
  if (strategy.otherwise.exists()) add("otherwise", std::size_t{strategy.otherwise});
  if (strategy.tick > 0) add("tick", strategy.tick);
  json measures = json::array();
  for (const Measure& measure : alphabet.measures) measures.push_back(measure.name);
  if (!measures.empty()) add("measures", measures);
  text += "  \"memories\": [";
  for (std::size_t id = 0; id < strategy.memories.size(); ++id) {
    text.append(id == 0 ? "\n    " : ",\n    ").append(memory_json(strategy, id));
  }
  return text + "\n  ]\n}\n";
}

Strategy parse_strategy(const std::shared_ptr<const Source>& source) {
  return read_strategy(JsonField(parse_json(source), source->name + '#'));
}

std::string experiments_json(std::span<const Experiment> experiments) {
  std::map<const Strategy*, std::size_t> numbers;
  std::string strategies;
  const auto number = [&](const Strategy& strategy) {
    const auto [entry, is_new] = numbers.emplace(&strategy, numbers.size());
    if (is_new) strategies.append(strategies.empty() ? "" : ",").append(strategy_json(strategy));
    return entry->second;
  };
  json list = json::array();
  for (const Experiment& experiment : experiments) {
    list.push_back(experiment_json(experiment, number(*experiment.strategy)));
    if (experiment.workload) list.back()["workload"] = number(*experiment.workload);
  }
  return fmt::format(R"({{"format":"{}","version":{},"strategies":[{}],"experiments":{}}})",
                     experiments_format, format_version, strategies, dump(list));
}

std::vector<Experiment> parse_experiments(const std::shared_ptr<const Source>& source) {
  const json document = parse_json(source);
  const JsonField root(document, source->name + '#');
  require_format(root, experiments_format);
  std::vector<std::shared_ptr<const Strategy>> strategies;
  for (const JsonField& field : root["strategies"].items()) {
    strategies.push_back(std::make_shared<const Strategy>(read_strategy(field)));
  }
  std::vector<Experiment> experiments;
  for (const JsonField& field : root["experiments"].items())
    experiments.push_back(read_experiment(field, strategies));
  return experiments;
}

}  // namespace assay

#include "assay/formats/traces/run_tape.hpp"

#include <fmt/format.h>

#include <cmath>

#include "assay/base/stopping.hpp"
#include "assay/model/run_store.hpp"

namespace assay {
namespace {

/// The ids of one alphabet in another, which gains each name when it is first asked for.
template <class SymbolId>
class SymbolMap {
 public:
  SymbolMap(const Symbols<SymbolId>& from, Symbols<SymbolId>& to) : from_(from), to_(to), ids_(from.size()) {}

  SymbolId operator()(SymbolId id) { return ids_[id].exists() ? ids_[id] : ids_[id] = to_.intern(from_[id]); }

 private:
  const Symbols<SymbolId>& from_;
  Symbols<SymbolId>& to_;
  std::vector<SymbolId> ids_;
};

}  // namespace

void RunTape::start(OutputId initial, std::size_t line) {
  if (initial == disabled_output) throw InputError("a run cannot start with a refusal");
  if (tape.size() >= RunStore::most_steps)
    throw InputError(fmt::format("there are more than {} recorded steps", RunStore::most_steps));
  tape.push_back({InputId(), initial});
  places.push_back({static_cast<std::uint32_t>(origins.size() - 1), static_cast<std::uint32_t>(line)});
}

std::size_t RunTape::add_time_measure() {
  if (const auto known = find_measure(alphabet.measures, time_measure)) return *known;
  const std::size_t width = alphabet.measures.size();
  std::vector<double> wider(tape.size() * (width + 1), NAN);
  for (std::size_t at = 0; at < measured.size(); ++at) wider[at + at / width] = measured[at];
  measured = std::move(wider);
  alphabet.measures.push_back({std::string(time_measure), 0});
  return width;
}

void RunTape::add_inputs(Alphabet& to) const {
  SymbolMap input(alphabet.inputs, to.inputs);
  for (const Step step : tape) {
    if (step.input.exists()) input(step.input);
  }
}

void RunTape::pass_on(Alphabet& to, const std::function<void(const Run&)>& consume) && {
  const std::size_t width = alphabet.measures.size();
  ASSAY_ASSERT(measured.size() == tape.size() * width);
  if (to.measures.size() < width) to.measures = alphabet.measures;
  SymbolMap input(alphabet.inputs, to.inputs);
  SymbolMap output(alphabet.outputs, to.outputs);
  StopPoll poll;
  Run run;
  for (std::size_t at = 0; const auto [origin, line] : places) {
    const std::size_t first = at;
    run.initial = output(tape[at].output);
    run.steps.clear();
    for (++at; at < tape.size() && tape[at].input.exists(); ++at)
      run.steps.push_back({input(tape[at].input), output(tape[at].output)});
    run.measured.assign_range(std::span(measured).subspan(first * width, (at - first) * width));
    // The last run may be the whole log, and its reader will make a copy too.
    if (at == tape.size()) {
      tape = std::vector<Step>();
      measured = std::vector<double>();
    }
    poll.after(run.cost());
    origins[origin].on_line(line, [&] { consume(run); });
  }
}

}  // namespace assay

#include "assay/commands/reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "assay/base/files.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/formats/traces.hpp"
#include "assay/language/build.hpp"

namespace assay {
namespace {

TraceKind trace_kind(const RecordOptions& options) {
  if (options.mealy && options.chain) throw InputError("give [[--mealy]] or [[--chain]], not both");
  if (options.mealy) return TraceKind::mealy;
  return options.chain ? TraceKind::chain : TraceKind::mdp;
}

Run run_of_symbols(std::span<const std::string> symbols, const TraceOptions& options, Alphabet& alphabet) {
  if (symbols.empty() || std::ranges::contains(symbols, "")) throw InputError("it is empty, or has a gap");
  const auto take = [&]() -> std::string_view {
    if (symbols.empty()) throw InputError("its last input has no output");
    return std::exchange(symbols, symbols.subspan(1)).front();
  };
  const auto take_output = [&] {
    const std::string_view text = take();
    return text == options.disabled_output ? disabled_output : alphabet.outputs.intern(text);
  };
  Run run{options.kind == TraceKind::mealy ? alphabet.outputs.intern(blank_output) : take_output()};
  if (run.initial == disabled_output) throw InputError("it starts with a refusal");
  while (!symbols.empty()) {
    const InputId input = alphabet.inputs.intern(options.kind == TraceKind::chain ? chain_input : take());
    run.steps.push_back({input, take_output()});
  }
  return run;
}

}  // namespace

std::vector<Property> read_property_options(const PropertyOptions& options, Constants& constants) {
  std::vector<Property> properties;
  std::ranges::transform(options.texts, std::back_inserter(properties), parse_property);
  if (!options.file.empty()) {
    std::ranges::move(read_properties(options.source ? *options.source : *read_text(options.file), constants),
                      std::back_inserter(properties));
  }
  return properties;
}

void read_records(const RecordOptions& options, const Callbacks& callbacks, Alphabet& alphabet,
                  const std::function<void(const Run&)>& consume) {
  const TraceOptions trace_options{.kind = trace_kind(options),
                                   .disabled_output = options.disabled_output,
                                   .separator = options.separator,
                                   .literal = options.literal,
                                   .warn = callbacks.warn};
  for (const std::string& file : options.files) {
    if (format_by_name(file))
      throw InputError(file + " is a model, not a file of runs: [[--simulate]] plays a model as the system");
    read_traces(file, trace_options, alphabet, consume);
  }
  if (!options.next_run) return;
  for (std::size_t number = 1; const auto symbols = options.next_run(); ++number) {
    try {
      consume(run_of_symbols(*symbols, trace_options, alphabet));
    } catch (const InputError& error) {
      throw InputError(fmt::format("recorded run {}: {}", number, error.what()));
    }
  }
}

Model read_played_model(const std::string& path, const Constants& constants, const std::string& truth) {
  if (model_format(path) != ModelFormat::prism) {
    if (truth.empty()) return read_model(path);
    throw InputError("[[--truth]] needs a PRISM model with parameters, and " + path + " is none");
  }
  if (truth.empty()) return parse_prism(read_text(path), constants);
  return build_simulated_model(*read_text(path), constants, parse_constants(truth, "[[--truth]]"));
}

}  // namespace assay

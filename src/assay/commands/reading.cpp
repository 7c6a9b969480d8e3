#include "assay/commands/reading.hpp"

#include <algorithm>
#include <iterator>

#include "assay/base/files.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/language/build.hpp"

namespace assay {
namespace {

TraceKind trace_kind(const RecordOptions& options) {
  if (options.mealy && options.chain) throw InputError("give [[--mealy]] or [[--chain]], not both");
  if (options.mealy) return TraceKind::mealy;
  return options.chain ? TraceKind::chain : TraceKind::mdp;
}

struct ReadingInterrupted {};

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

std::optional<Recording> read_records(const RecordOptions& options, const Callbacks& callbacks,
                                      const Alphabet& known) {
  const auto poll = [&] {
    if (callbacks.interrupted()) throw ReadingInterrupted();
  };
  if (!options.columns.empty() && !options.names_some())
    throw InputError("[[--columns]] is for a file of recorded runs, and there is none");
  Recording recording({.kind = trace_kind(options),
                       .disabled_output = options.disabled_output,
                       .separator = options.separator,
                       .columns = options.columns,
                       .literal = options.literal,
                       .warn = callbacks.warn,
                       .poll = poll},
                      known);
  try {
    for (const std::string& file : options.files) {
      if (format_by_name(file))
        throw InputError(file +
                         " is a model, not a file of runs: [[--simulate]] plays a model as the system");
      recording.read_file(file);
    }
    if (options.frame) recording.read_frame(*options.frame);
    if (options.next_run) recording.read_lists(options.next_run);
  } catch (const ReadingInterrupted&) {
    return std::nullopt;
  }
  recording.finish();
  return recording;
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

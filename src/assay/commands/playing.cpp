#include "assay/base/files.hpp"
#include "assay/commands/commands.hpp"
#include "assay/commands/reading.hpp"
#include "assay/commands/saving.hpp"
#include "assay/formats/traces.hpp"
#include "assay/system/play.hpp"
#include "assay/system/protocol.hpp"
#include "assay/system/simulator.hpp"

namespace assay {
namespace {

constexpr std::size_t piece_size = 1U << 16U;
constexpr std::size_t most_new_outputs = 100'000;

std::shared_ptr<const Model> model_to_play(const PlayerOptions& options) {
  return std::make_shared<const Model>(
      read_played_model(options.model, parse_constants(options.constants), options.truth));
}

}  // namespace

Findings simulate(const SimulateOptions& options, const std::function<void(std::string_view)>& write) {
  // Like a report, the output may be any file but the model.
  check_savable({.report = options.output}, {options.model});
  const std::shared_ptr<const Model> model = model_to_play(options);
  Random random(options.seed);
  const std::unique_ptr<System> system = simulator(model, Random(random()));
  Alphabet alphabet = model->alphabet;
  Experiment experiment{.strategy = std::make_shared<const Strategy>(alphabet),
                        .max_steps = options.run_length};

  std::size_t steps = 0;
  const auto produce = [&](const WritePiece& write_piece) {
    std::string text;
    for (std::size_t count = 1; count <= options.runs; ++count) {
      // An output may hold a time, and so be new at every step.
      if (alphabet.outputs.size() > model->alphabet.outputs.size() + most_new_outputs)
        alphabet = model->alphabet;
      experiment.seed = random();
      const Run run = to_run(play(experiment, *system), alphabet);
      steps += run.cost();
      append_trace_line(text, run, alphabet);
      if (text.size() < piece_size && count < options.runs) continue;
      write_piece(text);
      text.clear();
    }
  };
  options.output.empty() ? produce(write) : write_in_pieces(options.output, produce);
  return {.steps = steps, .runs = options.runs};
}

void serve(const PlayerOptions& options, const std::function<std::optional<std::string>()>& next_request,
           const std::function<void(std::string_view)>& reply) {
  const std::unique_ptr<System> system = simulator(model_to_play(options), Random(options.seed));
  while (const std::optional<std::string> request = next_request()) reply(answer(*system, *request));
}

}  // namespace assay

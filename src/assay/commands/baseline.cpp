#include "assay/commands/baseline.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <ranges>
#include <utility>

#include "assay/base/text.hpp"
#include "assay/formats/traces.hpp"

namespace assay {
namespace {

/// A verdict often comes a few runs before the change behind it is sure.
constexpr std::size_t most_follow_up_rounds = 3;
constexpr std::size_t most_suspects = 3;
constexpr std::size_t runs_per_suspect = 12;  ///< In the first round. Each has twice as many as the last.
/// All rounds together add at most this share to the campaign's steps, or so many.
constexpr double follow_up_share = 0.1;
constexpr std::size_t few_follow_up_steps = 300;

}  // namespace

void Baseline::read(const std::string& path, Alphabet& alphabet, const Callbacks& callbacks,
                    Campaign& campaign) {
  Alphabet own;
  own.inputs = alphabet.inputs;
  own.measures = alphabet.measures;
  MarkReader marks(alphabet);
  bool was_cut = false;
  std::error_code ignored;
  const TraceOptions options{.is_log = std::filesystem::exists(path + ".stakes", ignored),
                             .warn = callbacks.warn};
  read_traces(path, options, own, [&](const Run& logged) {
    if (was_cut && own.outputs[logged.initial] == continued_reply) return;
    Run known{alphabet.outputs.intern(own.outputs[logged.initial])};
    for (const auto [input, output] : logged.steps) {
      if (input >= alphabet.inputs.size()) break;
      known.steps.push_back({input, alphabet.outputs.intern(own.outputs[output])});
    }
    was_cut = known.steps.size() < logged.steps.size();
    known.measured = logged.measured;
    known.measured.resize((known.steps.size() + 1) * alphabet.measures.size(), NAN);
    const Run& run = marks.read(known);
    campaign.advise(run);
    before_.add(run, alphabet);
  });
  if (own.inputs.size() > alphabet.inputs.size()) {
    callbacks.warn(path + " has inputs that this system lacks, such as `" +
                   abridged(own.inputs[InputId(alphabet.inputs.size())]) +
                   "`: its runs are used up to those");
  }
}

void Baseline::add_new(const Run& run, const Alphabet& alphabet) {
  after_.add(run, alphabet);
  changes_.reset();
}

std::vector<Experiment> Baseline::follow_up(const Alphabet& alphabet) {
  if (rounds_++ >= most_follow_up_rounds) return {};
  if (rounds_ == 1) {
    const auto share =
        static_cast<std::size_t>(follow_up_share * static_cast<double>(after_.whole().step_count()));
    follow_up_steps_left_ = std::max(share, few_follow_up_steps);
  }
  const auto no_strategy = std::make_shared<const Strategy>(alphabet);
  std::vector<Experiment> batch;
  for (const std::vector<InputId>& inputs : changes(alphabet).suspected | std::views::take(most_suspects)) {
    const std::size_t runs =
        std::min(runs_per_suspect << (rounds_ - 1), follow_up_steps_left_ / (inputs.size() + 1));
    follow_up_steps_left_ -= runs * (inputs.size() + 1);
    batch.insert(batch.end(), runs,
                 {.strategy = no_strategy,
                  .max_steps = static_cast<std::uint32_t>(inputs.size()),
                  .steps_when_lost = 0,
                  .suffix = inputs});
  }
  return batch;
}

const Changes& Baseline::changes(const Alphabet& alphabet) {
  if (!changes_)
    changes_ = changes_between(before_.whole(), after_.whole(), alphabet, 1 - confidence_, labels_);
  return *changes_;
}

void Baseline::PlainRuns::add(const Run& run, const Alphabet& alphabet) {
  if (!run.continues || !last_.initial.exists()) {
    whole();
    last_.initial = run.initial;
  }
  last_.steps.append_range(run.steps);
  if (run.unanswered.exists()) last_.steps.push_back({run.unanswered, alphabet.outputs.find(died_reply)});
}

const RunStore& Baseline::PlainRuns::whole() {
  if (last_.initial.exists()) store_.add(std::exchange(last_, {}));
  return store_;
}

}  // namespace assay

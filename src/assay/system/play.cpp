#include "assay/system/play.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ranges>

#include "assay/base/random.hpp"
#include "assay/base/text.hpp"
#include "assay/model/output.hpp"
#include "assay/model/strategy_clock.hpp"

namespace assay {
namespace {

/// Keeps a simulated system's luck apart from the experiment's own choices.
constexpr std::uint64_t system_stream = 1;

/// A pilot that names a refused input this often in a row has no other in mind.
constexpr std::size_t most_refused_choices = 100;

/// Draws by the rule's weights among the inputs that the state has not refused. Nothing if none is left.
InputId pick_by_weight(const Strategy::Rule& rule, const std::vector<InputId>& refused, Random& random) {
  const auto weight = [&](std::size_t at) {
    return std::ranges::contains(refused, rule.inputs[at]) ? 0 : rule.weights[at];
  };
  double total = 0;
  for (std::size_t at = 0; at < rule.inputs.size(); ++at) total += weight(at);
  double rest = random.uniform() * total;
  InputId input;
  for (std::size_t at = 0; at < rule.inputs.size() && rest >= 0; ++at) {
    if (weight(at) > 0) input = rule.inputs[at];
    rest -= weight(at);
  }
  return input;
}

/// Picks among the rule's inputs, or among all if there is no rule or the state has refused them.
InputId pick(const Strategy::Rule* rule, std::size_t input_count, const std::vector<InputId>& refused,
             Random& random) {
  if (rule != nullptr && !rule->weights.empty()) return pick_by_weight(*rule, refused, random);
  const auto is_open = [&](InputId input) { return !std::ranges::contains(refused, input); };
  const bool any_input = rule == nullptr || std::ranges::none_of(rule->inputs, is_open);
  while (true) {
    const InputId input =
        any_input ? InputId(random.below(input_count)) : rule->inputs[random.below(rule->inputs.size())];
    if (is_open(input)) return input;
  }
}

void require_output(std::string_view reply, bool is_of_reset) {
  if (reply.empty()) throw SystemError("the system gave an empty output");
  if (reply.contains('\n'))
    throw SystemError("the system gave an output of several lines:\n" + std::string(reply));
  if (reply == disabled_reply && is_of_reset) throw SystemError("the system refused a reset");
  if (reply != disabled_reply && is_nearly_reserved(reply)) {
    throw SystemError(fmt::format("the system replied `{}`, which is no output. A refusal is exactly `{}`.",
                                  abridged(reply), disabled_reply));
  }
}

/// Where a strategy stands in a run.
struct Follower {
  const Strategy* strategy = nullptr;
  MemoryId memory;
  StrategyClock clock;
  std::vector<InputId> refused;  ///< Since the last step that the system took.

  const Strategy::Rule* rule() const {
    return memory.exists() ? strategy->rule_at(memory, clock.now) : nullptr;
  }
  bool has_inputs_left() const { return refused.size() < strategy->alphabet.inputs.size(); }
};

class Player {
 public:
  Player(const Experiment& experiment, System& system, const std::stop_token& stop)
      : experiment_(experiment),
        system_(system),
        stop_(stop),
        random_(experiment.seed),
        pilot_(experiment.pilot ? experiment.pilot() : nullptr),
        leader_{experiment.strategy.get()},
        workload_{experiment.workload.get()} {}

  Transcript play() && {
    Continuation* const before = experiment_.continuation.get();
    const bool continues = before != nullptr && !before->output.empty();
    const std::string_view first = continues ? before->output : ask({});
    if (continues) transcript_.outputs.emplace_back(continued_reply);
    is_wanted_ = !transcript_.failure && (!pilot_ || pilot_->goes_on({}, first));
    for (Follower* follower : {&leader_, &workload_}) {
      if (follower->strategy) follower->memory = follower->strategy->after_reset(id_for(*follower, first));
    }
    if (continues) {
      leader_.memory = before->memory;
      leader_.clock.now = before->time;
    }
    follow_strategy();
    for (const InputId input : experiment_.suffix) {
      if (has_room()) take(input);
    }
    if (before != nullptr) store(*before);
    return std::move(transcript_);
  }

 private:
  /// Sends an input, or else the reset, and adds the reply to the transcript.
  std::string& ask(InputId input) {
    if (input.exists()) transcript_.inputs.push_back(input);
    try {
      const std::string_view reply =
          input.exists() ? system_.step(experiment_.inputs()[input]) : system_.reset();
      require_output(reply, !input.exists());
      return transcript_.outputs.emplace_back(reply);
    } catch (const StartFailure&) {
      throw;
    } catch (...) {
      if (stop_.stop_requested()) throw;
      transcript_.failure = std::current_exception();
    }
    is_wanted_ = false;
    return transcript_.outputs.emplace_back(died_reply);
  }

  void store(Continuation& continuation) const {
    continuation.memory = leader_.memory;
    continuation.time = leader_.clock.now;
    for (const std::string& output : transcript_.outputs | std::views::reverse) {
      if (output == disabled_reply || output == continued_reply) continue;
      continuation.output = transcript_.failure ? "" : output;
      return;
    }
  }

  bool has_room() const {
    return is_wanted_ && transcript_.inputs.size() < experiment_.max_steps && !stop_.stop_requested();
  }

  void follow_strategy() {
    std::uint32_t lost_steps = 0;
    while (has_room() && leader_.has_inputs_left()) {
      const Strategy::Rule* rule = leader_.rule();
      if (leader_.memory.exists()) {
        if (rule == nullptr || rule->inputs.empty()) return;
        if (random_.chance(leader_.strategy->memories[leader_.memory].stop)) return;
        if (random_.chance(experiment_.explore)) rule = nullptr;
      } else if (lost_steps++ == experiment_.steps_when_lost) {
        return;
      }
      const InputId input = experiment_.workload ? InputId(0) : choose(leader_, rule);
      if (!input.exists()) return;
      move(leader_, input, take(input));
    }
  }

  InputId choose(const Follower& follower, const Strategy::Rule* rule) {
    for (std::size_t asked = 0; pilot_ && asked < most_refused_choices; ++asked) {
      const InputId input = pilot_->choose();
      if (!input.exists()) break;
      if (!std::ranges::contains(follower.refused, input)) return input;
    }
    return pick(rule, follower.strategy->alphabet.inputs.size(), follower.refused, random_);
  }

  /// The reply to one of the strategy's inputs.
  std::string_view take(InputId input) {
    if (!experiment_.workload) return send(input);
    while (has_room() && workload_.has_inputs_left()) {
      const InputId drawn = choose(workload_, workload_.rule());
      if (!drawn.exists()) break;
      const std::string_view reply = send(drawn);
      move(workload_, drawn, reply);
      if (reply != disabled_reply) return reply;
    }
    return disabled_reply;
  }

  std::string_view send(InputId input) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point sent = experiment_.is_timed ? Clock::now() : Clock::time_point();
    std::string& reply = ask(input);
    if (reply == disabled_reply || transcript_.failure) return reply;
    if (experiment_.is_timed)
      reply += fmt::format("&{}={:.6g}", elapsed_measure,
                           std::chrono::duration<double>(Clock::now() - sent).count());
    is_wanted_ = !pilot_ || pilot_->goes_on(input, reply);
    return reply;
  }

  void move(Follower& follower, InputId input, std::string_view reply) {
    if (reply == disabled_reply) return follower.refused.push_back(input);
    follower.refused.clear();
    follower.memory = follower.strategy->after(follower.memory, {input, id_for(follower, reply)});
    const Strategy& strategy = *follower.strategy;
    follower.clock.advance(strategy,
                           strategy.tick > 0 ? shown_number(reply, clock_measure(strategy)).value_or(0) : 0);
  }

  OutputId id_for(const Follower& follower, std::string_view reply) {
    const Alphabet& alphabet = follower.strategy->alphabet;
    if (alphabet.outputs.size() == 1) return {};
    measured_.clear();
    return alphabet.outputs.find(split_measurements(reply, alphabet.measures, measured_, unmeasured_));
  }

  const Experiment& experiment_;
  System& system_;
  const std::stop_token& stop_;
  Random random_;
  std::unique_ptr<Pilot> pilot_;
  Follower leader_;
  Follower workload_;
  Transcript transcript_;
  bool is_wanted_ = true;
  std::vector<double> measured_;
  std::string unmeasured_;
};

}  // namespace

bool is_nearly_reserved(std::string_view output) {
  output = trimmed(output);
  if (!output.starts_with('!')) return false;
  const std::string word = lower_case(trimmed(output.substr(1, 20)));
  return word.starts_with("error") || word.starts_with("disable") || output == died_reply ||
         output == continued_reply;
}

Transcript play(const Experiment& experiment, System& system, const std::stop_token& stop) {
  return Player(experiment, system, stop).play();
}

Transcript seed_and_play(const Experiment& experiment, System& system, const std::stop_token& stop) {
  if (!experiment.continuation || experiment.continuation->output.empty())
    system.seed(Random(experiment.seed, system_stream)());
  return play(experiment, system, stop);
}

Run to_run(const Transcript& transcript, Alphabet& alphabet) {
  Run run;
  run.measured.reserve(transcript.outputs.size() * alphabet.measures.size());
  std::string rest;
  const auto intern = [&](std::string_view output) {
    return alphabet.outputs.intern(split_measurements(output, alphabet.measures, run.measured, rest));
  };
  run.initial = intern(transcript.outputs.front());
  run.steps.reserve(transcript.inputs.size());
  for (std::size_t at = 0; at < transcript.inputs.size(); ++at) {
    run.steps.push_back({transcript.inputs[at], intern(transcript.outputs[at + 1])});
  }
  return run;
}

}  // namespace assay

#include "assay/blackbox/reasons.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "assay/blackbox/doubt/what_if.hpp"

namespace assay {
namespace {

constexpr std::size_t most_gaps_named = 4;
constexpr std::size_t reset_places = 1;

std::string percent(double share) {
  return fmt::format("{:.3g}%", 100 * share);
}

std::string assumption(const Standing& standing) {
  const Game& game = standing.game();
  const Depth depth = standing.survey->counts.histories().depth();
  const Floors floors = floors_for(game);
  std::string text = "It assumes that the system differs from the model by at most one hidden state";
  if (depth.same_input > 1) {
    std::string sequences =
        depth.any_inputs > 1 ? fmt::format("any {} inputs in a row", depth.any_inputs) : "";
    if (depth.in_each_state < depth.any_inputs)
      sequences += fmt::format(" ({} if in one state only)", depth.in_each_state);
    if (!sequences.empty()) sequences += " or ";
    text += fmt::format(
        ", which {}one input {} times over would bring out, and which makes the odds of a step going wrong "
        "at least {} times as high and its risk {} higher ({} if in one state only)",
        sequences, depth.same_input, least_odds_factor, percent(floors.of_hidden_state),
        percent(floors.of_local_hidden_state));
    if (!game.objective.horizon)
      text += fmt::format(", with an effect within {} steps", hidden_state_horizon);
  } else {
    text = "It assumes that the system has no hidden state (the model is too large to search for one)";
  }
  if (floors.of_output > 0) {
    text += fmt::format("; and that an output is either impossible in a state or has a chance of at least {}",
                        percent(floors.of_output));
  }
  if (!std::isfinite(game.bar.range().upper - game.bar.range().lower)) {
    text += fmt::format("; and that what was never seen is worth at most {:.4g}",
                        game.range.upper - game.range.lower);
  }
  return text + ".";
}

/// A shortest way to the state, in the user's own words.
std::string way_to(StateId state, const Game& game, const Alphabet& alphabet) {
  const Mdp& mdp = game.mdp();
  std::vector<std::string> steps;
  const auto step_back = [&] {
    for (const StateId before : mdp.states()) {
      if (game.depth[before] + 1 != game.depth[state]) continue;
      for (const ChoiceId choice : mdp.choices(before)) {
        for (const std::size_t transition : mdp.transitions(choice)) {
          if (mdp.target[transition] != state) continue;
          steps.push_back(fmt::format("{} -> {}", alphabet.inputs[game.input[choice]],
                                      alphabet.outputs[game.edge(transition)->output]));
          return before;
        }
      }
    }
    return StateId();
  };
  while (game.depth[state] > 0) state = step_back();
  std::ranges::reverse(steps);
  return steps.empty() ? "the initial state" : fmt::format("the state after [{}]", fmt::join(steps, ", "));
}

std::string gap(const OpenSecret& secret, const Survey& survey, const Alphabet& alphabet) {
  const Context& context = secret.context;
  std::vector<std::string> before;
  for (const InputId input : survey.counts.histories().inputs(context.history))
    before.push_back(alphabet.inputs[input]);
  return fmt::format("{} in {}{} ({:.0f} {})", alphabet.inputs[context.input],
                     context.state.exists() ? way_to(context.state, survey.game, alphabet) : "any state",
                     before.empty() ? "" : fmt::format(" straight after {}", fmt::join(before, ", ")),
                     secret.tries, secret.tries == 1 ? "try" : "tries");
}

std::string gaps(const Front& front, const Alphabet& alphabet) {
  std::vector<OpenSecret> secrets = front.secrets;
  std::ranges::sort(secrets, {}, [](const OpenSecret& secret) {
    const Context& context = secret.context;
    return std::tuple(context.history != Histories::empty, secret.tries, context.history, context.state,
                      context.input);
  });
  std::vector<std::string> named;
  for (const OpenSecret& secret : std::span(secrets).first(std::min(secrets.size(), most_gaps_named))) {
    named.push_back(gap(secret, *front.survey, alphabet));
  }
  return fmt::format(
      "Too little is known of these inputs, and any of them could overturn it: {}{}.", fmt::join(named, "; "),
      secrets.size() > named.size() ? fmt::format("; and at least {} more", secrets.size() - named.size())
                                    : "");
}

/// The row of the policy whose noise moves the gain most.
std::string thinnest_row(const Standing& standing, const Alphabet& alphabet) {
  const Game& game = standing.game();
  const Traffic flow =
      traffic(game, standing.argument == Argument::staying ? standing.rival.policy : standing.policy,
              standing.survey->chances, standing.survey->prospects);
  std::optional<OpenSecret> thinnest;
  double most = 0;
  for (const StateId state : game.mdp().states()) {
    for (const ChoiceId choice : game.mdp().choices(state)) {
      double mean = 0;
      double square = 0;
      for (const std::size_t transition : game.mdp().transitions(choice)) {
        mean += game.mdp().probability[transition] * flow.slope[transition];
        square += game.mdp().probability[transition] * flow.slope[transition] * flow.slope[transition];
      }
      if (const double variance = (square - mean * mean) / game.tries(choice);
          game.tries(choice) > 0 && variance > most) {
        most = variance;
        thinnest = {{Histories::empty, game.input[choice], state}, game.tries(choice)};
      }
    }
  }
  return thinnest
             ? fmt::format(" More tries of {} would help most.", gap(*thinnest, *standing.survey, alphabet))
             : "";
}

}  // namespace

std::string reason_reproduced(const CheckRuns& checks) {
  return fmt::format("{} fresh test runs showed it. That assumes only that the reset works.", checks.size());
}

std::string reason_proven(const Standing& standing, const CheckRuns& checks) {
  if (standing.argument != Argument::crossing_in_runs) {
    return fmt::format(
        "The learned model says so, and the runs rule out each of {} places where it could hide a fault that "
        "matters. {}",
        standing.survey->counts.contexts().size() + reset_places, assumption(standing));
  }
  const Game& game = standing.game();
  std::string text = fmt::format(
      "{} fresh test runs showed it, but no finite number of finite runs can prove this property.",
      checks.size());
  if (standing.reading.steps_lingered > 0) {
    return text + fmt::format(
                      " It assumes that runs that stayed as they were for up to {} more steps would stay so "
                      "for ever: a way out has a chance of at least {} a step, or none.",
                      standing.reading.longest_linger, percent(floors_for(game).of_output));
  }
  if (!std::isfinite(game.bar.range().lower))
    return text + fmt::format(" It assumes that what never happened in them is worth at most {:.4g}.",
                              -game.range.lower);
  return text +
         fmt::format(" It assumes that what never happened in them has a chance of at least {}, or none.",
                     percent(floors_for(game).of_output));
}

std::string reason_undecided(const Standing& standing, const Alphabet& alphabet, const Terms& terms) {
  std::vector<std::string> parts;
  if (!standing.is_clear())
    parts.push_back("The value is too close to the threshold for the runs so far." +
                    thinnest_row(standing, alphabet));
  if (standing.argument == Argument::crossing_in_model && terms.has_system)
    parts.emplace_back("The run length is too short to reproduce it.");
  if (standing.doubts_stall())
    parts.emplace_back("A run seems to have got stuck, and the learned model does not explain why.");
  if (standing.needs_agreement && standing.game().can_wait() && terms.run_length &&
      standing.traffic.longest > *terms.run_length)
    parts.emplace_back("The run length is too short to tell a slow run from one that is stuck.");
  if (!standing.fronts.empty()) parts.push_back(gaps(standing.fronts.front(), alphabet));
  if (standing.is_too_coarse())
    parts.emplace_back("The runs show that the system has more states than the learned model.");
  if (parts.empty() && standing.coverage.missing_runs > 0)
    parts.emplace_back("There are too few runs to rule out a first output that none of them showed.");
  if (parts.empty() && standing.coverage.missing_long_runs > 0)
    parts.push_back(fmt::format("Too few runs have lasted {} steps.", standing.coverage.long_run_steps));
  if (parts.empty())
    parts.emplace_back("The learned model points one way, but fresh test runs have not confirmed it.");
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace assay

#include "assay/check/likelihood.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "assay/base/stopping.hpp"
#include "assay/base/text.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

constexpr double impossible = -std::numeric_limits<double>::infinity();

/// The logarithm of a sum, from those of its terms.
double log_sum(double first, double second) {
  const auto [smaller, larger] = std::minmax(first, second);
  return smaller == impossible ? larger : larger + std::log1p(std::exp(smaller - larger));
}

/// The forward algorithm. Weights are logarithms, so that a state stays possible however unlikely it gets.
class Filter {
 public:
  Filter(const Model& model, const Alphabet& seen)
      : model_(model), seen_(seen), outputs_(model.mdp.state_count()) {
    for (const std::string& name : seen.inputs.names()) inputs_.push_back(model.alphabet.inputs.find(name));
  }

  /// Both return the log-probability of the run so far.
  double reset(OutputId output) {
    is_untried_ = false;
    double total = 0;
    for (const Start& start : model_.starts) total += start.probability;
    for (const Start& start : model_.starts) arrive(start.state, output, 0, start.probability / total);
    return settle();
  }

  double step(Step step) {
    is_untried_ = false;
    for (const Place& place : places_) {
      const ChoiceId choice = choice_for(place.state, inputs_[step.input]);
      if (!choice.exists()) {
        if (step.output == disabled_output) next_.push_back(place);
        continue;
      }
      for (const std::size_t transition : model_.mdp.transitions(choice)) {
        arrive(model_.mdp.target[transition], step.output, place.weight, model_.mdp.probability[transition]);
      }
    }
    return settle();
  }

  /// Whether the last step could have led to the sink of untried inputs.
  bool is_untried() const { return is_untried_; }

 private:
  struct Place {
    StateId state;
    double weight;
  };

  ChoiceId choice_for(StateId state, InputId input) const {
    for (const ChoiceId choice : model_.mdp.choices(state)) {
      if (input.exists() && model_.input[choice] == input) return choice;
    }
    return {};
  }

  void arrive(StateId state, OutputId output, double weight, double probability) {
    if (state == model_.unknown) {
      is_untried_ = true;
      return;
    }
    if (!outputs_[state]) outputs_[state] = seen_.outputs.find(output_text(model_, state));
    if (*outputs_[state] == output && probability > 0)
      next_.push_back({state, weight + std::log(probability)});
  }

  double settle() {
    poll_.after(1 + next_.size());
    std::ranges::sort(next_, {}, &Place::state);
    places_.clear();
    double total = impossible;
    for (const Place& place : next_) {
      if (places_.empty() || places_.back().state != place.state)
        places_.push_back({place.state, impossible});
      places_.back().weight = log_sum(places_.back().weight, place.weight);
      total = log_sum(total, place.weight);
    }
    next_.clear();
    return total;
  }

  const Model& model_;
  const Alphabet& seen_;
  std::vector<InputId> inputs_;                   ///< The model's, by those of the runs.
  std::vector<std::optional<OutputId>> outputs_;  ///< Those of the runs, by state, from its first visit.
  std::vector<Place> places_;
  std::vector<Place> next_;
  bool is_untried_ = false;
  StopPoll poll_;
};

struct Score {
  double plain = 0;
  double smoothed = impossible;
  std::size_t replies = 0;  ///< Up to and including the one that rules the run out.
};

Score score(Filter& filter, const Run& run, std::size_t output_count) {
  const double guess = -std::log(output_count);
  const double no_lapse = std::log1p(-lapse_chance);
  Score score;
  for (std::size_t& at = score.replies; at < run.cost() && score.plain > impossible; ++at) {
    const double lapse_here =
        score.plain + at * no_lapse + std::log(lapse_chance) + (run.cost() - at) * guess;
    score.smoothed = log_sum(score.smoothed, lapse_here);
    score.plain = at == 0 ? filter.reset(run.initial) : filter.step(run.steps[at - 1]);
  }
  score.smoothed = log_sum(score.smoothed, score.plain + run.cost() * no_lapse);
  return score;
}

std::string surprise(const Alphabet& alphabet, const Run& run, std::size_t step) {
  if (step == 0) return fmt::format("the reset gives `{}`", abridged(alphabet.outputs[run.initial]));
  const auto [input, output] = run.steps[step - 1];
  return fmt::format("step {}, `{}`, gives `{}`", step, abridged(alphabet.inputs[input]),
                     abridged(alphabet.outputs[output]));
}

}  // namespace

Fit fit_of(const Model& model, const TestRuns& test) {
  Filter filter(model, test.alphabet);
  Fit fit;
  for (const Run& run : test.runs) {
    ++fit.runs;
    const Score found = score(filter, run, test.alphabet.outputs.size());
    fit.smoothed += found.smoothed;
    if (found.plain > impossible) {
      fit.log_likelihood += found.plain;
      continue;
    }
    if (filter.is_untried()) ++fit.untried;
    if (fit.ruled_out++ == 0) {
      fit.first_surprise =
          fmt::format("run {}, where {}", fit.runs, surprise(test.alphabet, run, found.replies - 1));
    }
  }
  return fit;
}

}  // namespace assay

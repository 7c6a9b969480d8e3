#include "assay/system/simulator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

class Simulator final : public System {
 public:
  Simulator(std::shared_ptr<const Model> model, Random random)
      : model_(std::move(model)),
        random_(random),
        outputs_(model_->mdp.state_count()),
        state_(model_->starts.front().state) {
    for (const Start& start : model_->starts) start_weight_ += start.probability;
  }

  std::vector<std::string> inputs() override { return model_->alphabet.inputs.names(); }

  void seed(std::uint64_t seed) override { random_ = Random(seed); }

  std::string_view reset() override {
    double rest = random_.uniform() * start_weight_;
    for (const Start& start : model_->starts) {
      state_ = start.state;
      rest -= start.probability;
      if (rest < 0) break;
    }
    return output();
  }

  std::string_view step(std::string_view name) override {
    const InputId input = model_->alphabet.inputs.find(name);
    if (!input.exists()) return disabled_reply;
    for (const ChoiceId choice : model_->mdp.choices(state_)) {
      if (model_->input[choice] != input) continue;
      const double rate = model_->is_timed() ? model_->exit_rate[state_] : 0;
      follow(choice);
      if (rate == 0) return output();
      const std::string_view shown = output();
      return timed_reply_ = fmt::format("{}{}{}={:.9g}", shown, shown == "&" ? "" : "&", time_measure,
                                        -std::log1p(-random_.uniform()) / rate);
    }
    return disabled_reply;
  }

 private:
  void follow(ChoiceId choice) {
    const Mdp& mdp = model_->mdp;
    double rest = random_.uniform();
    for (const std::size_t transition : mdp.transitions(choice)) {
      state_ = mdp.target[transition];
      rest -= mdp.probability[transition];
      if (rest < 0) break;
    }
  }

  std::string_view output() {
    std::string& text = outputs_[state_];
    if (text.empty()) text = output_text(*model_, state_);
    return text;
  }

  std::shared_ptr<const Model> model_;
  Random random_;
  std::vector<std::string> outputs_;  ///< By state, from its first visit.
  std::string timed_reply_;
  StateId state_;
  double start_weight_ = 0;
};

}  // namespace

std::unique_ptr<System> simulator(std::shared_ptr<const Model> model, Random random) {
  if (model->is_timed() && std::ranges::contains(model->valuations.variables, time_measure, &Variable::name))
    throw InputError(
        "a model with rates reports how long each step took as `time`, so no variable may have that name");
  return std::make_unique<Simulator>(std::move(model), random);
}

}  // namespace assay

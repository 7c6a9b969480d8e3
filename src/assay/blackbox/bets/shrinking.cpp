#include "assay/blackbox/bets/shrinking.hpp"

#include <algorithm>

namespace assay::blackbox {

Shrinking::Shrinking(Script script, std::string test, double steps, double evidence)
    : best_(std::move(script)), test_(std::move(test)), steps_left_(steps), evidence_(evidence) {
  propose();
}

std::optional<std::vector<InputId>> Shrinking::next_cut() {
  std::vector<InputId> inputs = best_.shortest;
  // The last input is the one that shows the fault.
  if (inputs.size() < 2) return std::nullopt;
  if (place_ + 1 >= inputs.size()) {
    if (width_ == 1) return std::nullopt;
    width_ =
        std::max<std::size_t>((width_ == 0 ? inputs.size() : std::min(width_ + 1, inputs.size())) / 2, 1);
    place_ = 0;
  }
  if (width_ == 0) {
    const InputId input = inputs[place_++];
    if (input != inputs.back()) std::erase(inputs, input);
    return inputs;
  }
  const auto first = inputs.begin() + static_cast<std::ptrdiff_t>(place_);
  inputs.erase(first, first + static_cast<std::ptrdiff_t>(std::min(width_, inputs.size() - 1 - place_)));
  place_ += width_;
  return inputs;
}

void Shrinking::propose() {
  candidate_.reset();
  while (steps_left_ > 0) {
    const std::optional<std::vector<InputId>> cut = next_cut();
    if (!cut) return;
    // The shortest run has tried its own beginnings.
    if (std::ranges::equal(*cut, std::span(best_.shortest).first(cut->size()))) continue;
    Script script{.inputs = best_.is_exact ? *cut : continued(*cut, best_.shortest.size() - 1),
                  .aim = best_.aim,
                  .threshold = best_.threshold};
    script.test = test_of(test_ + " shrunk", script.inputs);
    if (!tried_.insert(script.test).second) continue;
    candidate_ = std::move(script);
    return;
  }
}

void Shrinking::add(std::size_t run, const Judgement& judgement, double share_of_aim) {
  Script& script = *candidate_;
  script.add(run, judgement, share_of_aim);
  steps_left_ -= static_cast<double>(judgement.inputs.size() + 1);
  if (script.recurrences >= 2 && script.evidence_beyond(script.threshold) >= evidence_ &&
      !script.shortest.empty()) {
    // It goes on as long as the one that was bet on could.
    script.is_exact = script.is_exact && best_.is_exact;
    script.inputs = continued(script.inputs, best_.inputs.size());
    best_ = std::move(script);
    place_ -= std::min(place_, std::max<std::size_t>(width_, 1));
  } else if (script.evidence_beyond(best_.hoped_rate()) > -evidence_ / 2 && steps_left_ > 0) {
    return;
  }
  propose();
}

}  // namespace assay::blackbox

#include "assay/language/builder/input_names.hpp"

#include <fmt/format.h>

#include <map>

namespace assay::language {

InputNames::InputNames(const Program& program) : is_chain_(program.is_chain) {
  if (is_chain_) {
    input(stems_.emplace_back("tick"), 0);
    return;
  }
  std::map<std::string_view, std::uint32_t> known;
  for (const Move& move : program.moves) {
    std::string_view name = move.action.empty() ? program.groups[move.groups.front()].own_name : move.action;
    if (program.has_rates(stem_of_.size())) name = "tick";
    const auto [entry, is_new] = known.try_emplace(name, stems_.size());
    if (is_new) stems_.push_back({std::string(name)});
    stem_of_.push_back(entry->second);
  }
}

InputId InputNames::input(Stem& stem, std::size_t number) {
  if (stem.inputs.size() <= number) stem.inputs.resize(number + 1);
  if (!stem.inputs[number].exists()) stem.inputs[number] = InputId(input_count_++);
  return stem.inputs[number];
}

void InputNames::name(std::span<const Choices::Choice> choices, std::vector<InputId>& inputs) {
  if (is_chain_) {
    inputs.emplace_back(0);
    return;
  }
  for (const Choices::Choice& choice : choices) ++stems_[stem_of_[choice.move]].uses;
  for (const Choices::Choice& choice : choices) {
    Stem& stem = stems_[stem_of_[choice.move]];
    inputs.push_back(input(stem, stem.uses == 1 ? 0 : stem.numbered + 1));
    if (++stem.numbered == stem.uses) stem.uses = stem.numbered = 0;
  }
}

void InputNames::finish(Model& model) const {
  std::vector<InputId> in_order(input_count_);
  for (const Stem& stem : stems_) {
    for (std::size_t number = 0; number < stem.inputs.size(); ++number) {
      if (!stem.inputs[number].exists()) continue;
      const std::string name = number == 0 ? stem.name : fmt::format("{}#{}", stem.name, number);
      in_order[stem.inputs[number]] = model.alphabet.inputs.intern(name);
    }
  }
  for (InputId& input : model.input) {
    if (input.exists()) input = in_order[input];
  }
}

}  // namespace assay::language

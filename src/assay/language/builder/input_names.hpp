#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "assay/language/builder/choices.hpp"

namespace assay::language {

/// Names choices as `build_model` describes.
class InputNames {
 public:
  explicit InputNames(const Program& program);

  /// Appends an input for each of a state's choices; a chain gets one for them all.
  void name(std::span<const Choices::Choice> choices, std::vector<InputId>& inputs);
  /// Writes the alphabet, and renumbers the inputs so that they follow the order of the model's text.
  void finish(Model& model) const;

 private:
  struct Stem {
    std::string name;
    std::vector<InputId> inputs;  ///< For the name alone, then for `#1`, `#2` and so on.
    std::uint32_t uses = 0;       ///< In this state.
    std::uint32_t numbered = 0;
  };

  InputId input(Stem& stem, std::size_t number);

  bool is_chain_;
  std::vector<Stem> stems_;
  std::vector<std::uint32_t> stem_of_;  ///< By move.
  std::size_t input_count_ = 0;
};

}  // namespace assay::language

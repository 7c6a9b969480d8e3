#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/model/model.hpp"

namespace assay {

/// Makes a name fit a format. It need not keep names apart.
using Spelling = std::string (*)(std::string_view);

/// Letters, digits and underscores, and no keyword of PRISM or Storm.
std::string identifier(std::string_view name);

/// Distinct spellings of distinct names. Those that fit as they are stay so; others may gain `_2`.
std::vector<std::string> spelled_apart(std::span<const std::string> names, Spelling spelling);

/// Drops the labels that hold just where the outputs show them, and somewhere.
void drop_shown_labels(Model& model);

/// What the writers of all formats start from: a model whose states show outputs, and that has no random
/// start.
struct Portable {
  Portable(Model original, Spelling input_spelling, bool can_list_starts);

  /// The version, and what else a reader should know before the model itself.
  std::string heading() const;
  /// Adds the counts of a learned model's row.
  void append_row_note(std::string& text, StateId state, ChoiceId choice) const;
  void append_output_note(std::string& text, StateId state) const;
  /// Where a label holds, if the model shows or declares it.
  std::optional<std::vector<StateId>> own_states(std::string_view label) const;
  /// By choice; empty for the loop of a state with no enabled input.
  std::string_view input_name(ChoiceId choice) const;

  /// The states of each proposition and label that `wanted` accepts, by identifier. Adds the notes that give
  /// the names back.
  std::map<std::string, std::vector<StateId>> labels(
      std::string& text, const std::function<bool(std::string_view)>& wanted) const;
  /// Identifiers for the reward structures, with their notes likewise.
  std::vector<std::string> reward_names(std::string& text) const;

  Model model;
  std::vector<std::string> inputs;  ///< As written.
  StateId dummy_start;              ///< The state that stands for a random reset, if one is needed.
  bool had_variables = false;
};

}  // namespace assay

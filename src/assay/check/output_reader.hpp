#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "assay/check/compiled.hpp"
#include "assay/check/formula/product.hpp"
#include "assay/language/compiled/machine.hpp"

namespace assay {

/// What one output means to a query.
struct Reading {
  Letter letter = 0;
  double reward = 0;          ///< For the next step. Measurements are no part of it.
  bool is_understood = true;  ///< False if it takes a state of the model, and none shows this output.
};

/// Reads the outputs of a run, by their text where that is enough and else by following the model's states.
/// Throws `InputError` if the run could be in several states that the query tells apart.
class OutputReader {
 public:
  /// Both must outlive it. `model` may be null.
  OutputReader(const Compiled& compiled, const Model* model, std::span<const Measure> measures = {});

  /// `measured` has a number for each measure, or none.
  Reading reset(std::string_view output, std::span<const double> measured = {});
  /// For the step that is about to be taken.
  double reward_of_input(std::string_view input) const;
  Reading step(std::string_view input, std::string_view output, std::span<const double> measured = {});
  /// The last output once more, with no measurements.
  Reading repeat(const Reading& last);

 private:
  /// A condition on measurements, which has to be worked out at each step.
  struct MeasuredAtom {
    Letter bit = 0;
    language::Machine machine;
    language::Code code;
    std::vector<std::optional<std::size_t>> measure;  ///< By input of the machine.
    std::vector<double> shown;                        ///< By output, then input of the machine.
  };

  void keep_atoms(const std::vector<Expr>& atoms, std::span<const Measure> measures);
  bool goes_by_state() const { return !output_of_.empty(); }
  bool reads_unshown_labels() const;
  Reading read_text(std::string_view output, std::span<const double> measured);
  void study(std::string_view output);
  Reading read_state(std::string_view output, std::vector<StateId> reachable);
  ChoiceId choice_of(StateId state, std::string_view input) const;
  template <class Value>
  auto agreed(Value value_in) const;

  const Compiled& compiled_;
  const Model* model_;
  Symbols<OutputId> outputs_;

  std::vector<Expr> atoms_;  ///< Null where it is one of `measured_atoms_`.
  std::vector<MeasuredAtom> measured_atoms_;
  OutputId last_output_;
  std::vector<Reading> readings_;  ///< By output, where text is enough.

  std::optional<RewardTable> rewards_;
  Labelling labelling_;
  std::vector<OutputId> output_of_;            ///< By state.
  std::vector<std::vector<StateId>> showing_;  ///< By output.
  std::vector<StateId> candidates_;            ///< Where the run may be now.
};

}  // namespace assay

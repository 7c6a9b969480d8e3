#pragma once

#include <map>
#include <vector>

#include "assay/base/random.hpp"
#include "assay/blackbox/model/leaks.hpp"
#include "assay/blackbox/search/sequences.hpp"
#include "assay/model/costs.hpp"
#include "assay/model/experiment.hpp"

namespace assay::blackbox {

/// Plans runs that try open rows and open sequences, and that never repeat what they could vary.
///
/// Each run is walked through the model on its own, and what it is expected to try counts as tried for the
/// next. One strategy for a whole batch would send all its runs after the same few sequences.
class Hunt {
 public:
  /// The references and `rows` must outlive it. While there are rows, sequences only lend variety.
  Hunt(const ProductMdp& product, const Routes& routes, const Alphabet& alphabet, Sequences sequences,
       std::span<const OpenRow> rows, RunLimit limit, Costs costs, Random& random);

  /// Counts runs that are under way as tried.
  void expect(const Paths& paths);

  struct Planned {
    Experiment experiment;
    Run likeliest;
    double steps = 1;  ///< Expected, with the reset.
  };
  /// A run of at most so many steps, and those that finish a sequence.
  Planned next(std::uint32_t most_steps);

 private:
  struct Place {
    StateId state;
    OutputId output;
    std::uint32_t time = 0;
    double mass = 1;
    Sequences::Window window;
  };
  /// An outcome off the likeliest way, which has no memory yet.
  struct Branch {
    MemoryId from;  ///< Nothing for a reset.
    StateId from_state;
    InputId input;
    Place place;
  };
  class Walk;

  void want_rows();
  bool wants_rows() const;
  double need_after(OutputId output, ChoiceId choice) const;
  /// For the output that it shows.
  bool is_wanted(const Place& place) const;
  /// Whether open sequences start in a state that is not on any likeliest way.
  bool needs_luck(StateId state) const;
  double want(double need) const;
  double want_of(StateId state, ChoiceId choice) const;
  bool seeks_sequences() const { return greatest_need_ == 0; }
  void navigate();
  /// Nothing ends the run.
  ChoiceId choose(const Place& place, std::uint32_t most_steps);
  void count(const Place& place, ChoiceId choice, double tries);

  const ProductMdp& product_;
  const Routes& routes_;
  const Alphabet& alphabet_;
  Sequences sequences_;
  RunLimit limit_;
  Costs costs_;
  Random& random_;
  std::vector<double> need_;  ///< By row of the hypothesis.
  /// By state of the hypothesis and the output that led there, then by input.
  std::map<std::pair<StateId, OutputId>, std::vector<double>> need_after_;
  std::span<const OpenRow> rows_;
  double greatest_need_ = 0;

  std::uint32_t horizon_;
  double discount_;
  ValueFunction values_;
  double restart_ = 0;         ///< What ending a run is worth.
  std::size_t idle_runs_ = 0;  ///< In a row, that were planned without closing anything.
  std::size_t steps_since_navigation_ = SIZE_MAX;
};

}  // namespace assay::blackbox

#include "assay/parametric/design/audit.hpp"

#include <algorithm>

namespace assay {
namespace {

constexpr double least_share = 0.03;
constexpr double most_share = 0.12;
/// A verdict waits for the first number of steps, and the largest share holds until the second.
constexpr double least_steps = 60;
constexpr double opening_steps = 130;
/// The search for new rows ends when the steps have grown by this factor without one.
constexpr double patience_for_new_rows = 1.5;
/// Such a p-value proves nothing, and a false hint soon fades with more tries.
constexpr double hinting_below = 0.2;
/// A gap tells at some 2.6 standard errors. This is its square, for tries of two steps each.
constexpr double telling_square = 13;
/// One try shows whether a row with one outcome is right; a command's chances take many.
constexpr double row_weight = 0.2;

}  // namespace

void Audit::count(std::size_t steps, bool is_audit) {
  all_steps_ += static_cast<double>(steps);
  if (is_audit) steps_ += static_cast<double>(steps);
  if (is_audit && study_.tally().rows_tried() > rows_tried_) steps_at_new_row_ = steps_;
  rows_tried_ = study_.tally().rows_tried();
}

bool Audit::allows_verdict() const {
  return steps_ >= least_steps && (steps_ >= most_share * all_steps_ || hints().empty());
}

/// Times and hidden steps give no hints, so they get the largest share.
bool Audit::is_due() const {
  if (steps_ >= most_share * all_steps_) return false;
  if (study_.tally().can_lose_track() || study_.model().model.is_timed()) return true;
  return steps_ <
             std::max({opening_steps, least_share * all_steps_, patience_for_new_rows * steps_at_new_row_}) ||
         !hints().empty();
}

/// Rows that a design tries often would gain little from more tries, and a slight gap would never tell.
std::vector<Deviation> Audit::hints() const {
  if (study_.tally().can_lose_track()) return {};
  const double most_trials = most_share * all_steps_;
  std::vector<Deviation> odd =
      study_.fit_test().hints(study_.tally(), study_.mean_values(), hinting_below, most_trials);
  std::erase_if(odd, [&](const Deviation& one) {
    const double gap = one.count / one.trials - one.probability;
    return most_trials * gap * gap < telling_square * one.probability * (1 - one.probability);
  });
  return odd;
}

std::optional<Route> Audit::route() const {
  if (study_.tally().can_lose_track()) return Planner(study_).at_random();
  const Mdp& mdp = study_.model().model.mdp;
  const std::vector<double>& tries = study_.tally().by_choice();
  std::vector<double> rewards(tries.size());
  const bool is_suspect = study_.agreement() != Agreement::good;
  const std::vector<Deviation> odd = is_suspect              ? study_.misfit().deviations
                                     : steps_ >= least_steps ? hints()
                                                             : std::vector<Deviation>();
  for (const Deviation& deviation : odd) {
    for (const ChoiceId row : deviation.rows) rewards[row] = 1 / deviation.trials;
  }
  if (is_suspect || !odd.empty()) return Planner(study_).richest(rewards);
  for (const StateId state : mdp.states()) {
    for (const ChoiceId choice : mdp.choices(state)) {
      if (tries[choice] == 0 || has_rates(study_.model(), state) || mdp.transitions(choice).size() > 1)
        rewards[choice] = row_weight / (4 + tries[choice]);
    }
  }
  for (const std::vector<ChoiceId>& rows : study_.fit_test().commands()) {
    double total = 0;
    for (const ChoiceId row : rows) total += tries[row];
    for (const ChoiceId row : rows) rewards[row] += 1 / (1 + total);
  }
  return Planner(study_).richest(rewards);
}

}  // namespace assay

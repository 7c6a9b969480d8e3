#include "assay/parametric/parametric.hpp"

#include <algorithm>

#include "assay/campaign/retest.hpp"
#include "assay/parametric/conclusion.hpp"
#include "assay/parametric/deaths.hpp"
#include "assay/parametric/design/audit.hpp"
#include "assay/parametric/design/cut_short.hpp"
#include "assay/parametric/design/designs.hpp"
#include "assay/parametric/feasible_set.hpp"
#include "assay/parametric/study.hpp"

namespace assay {
namespace {

/// A batch, and the time between looks at the verdicts, as a share of the steps so far. About as much is
/// wasted at the end.
constexpr double batch_share = 0.02;
/// The same for planning, which costs more and changes slowly.
constexpr double plan_share = 0.06;
/// Close to a safe verdict the evidence may pass its mark only briefly, so looks and batches come sooner.
constexpr double closing_look_share = 0.001;
constexpr double closing_batch_share = 0.005;
/// Until then a batch is a run or two, and one in flight would be a large part of the campaign.
constexpr std::size_t steps_before_planning_ahead = 1000;

/// Stakes mark the runs that were planned here, so that a resumed campaign replays the same bets on them.
constexpr std::string_view design_mark = "design";
constexpr std::string_view audit_mark = "audit";

std::size_t grown(std::size_t steps, double share) {
  return steps + 1 + static_cast<std::size_t>(share * static_cast<double>(steps));
}

class ParametricInquiry final : public Inquiry {
 public:
  ParametricInquiry(const ParametricTask& task, const Alphabet& alphabet, const Terms& terms)
      : design_(parametric_design(task.design)),
        study_(task, alphabet, terms),
        workload_(task.workload),
        wants_picture_(task.wants_picture) {
    if (task.design == "confidence-gain" && study_.tally().can_lose_track())
      throw InputError("[[--design confidence-gain]] needs outputs from which the state follows");
  }

  /// Looks fall at fixed counts of steps and not between batches, so they depend on the runs alone.
  void observe(const Run& run, std::span<const Stake> stakes) override {
    const bool is_audit = std::ranges::contains(stakes, audit_mark, &Stake::test);
    const bool is_own = is_audit || std::ranges::contains(stakes, design_mark, &Stake::test);
    if (is_own && is_behind_) look(true);
    study_.add(run, is_own);
    deaths_.add(run);
    is_behind_ = !is_own;
    if (!is_own) return;
    own_steps_ += run.cost();
    audit_.count(run.cost(), is_audit);
    if (own_steps_ >= next_look_) look(own_steps_ >= next_aim_ || study_.is_decided());
  }

  std::vector<Experiment> plan(const Allowance& allowance, Random& /*random*/) override {
    if (is_behind_) look(true);
    const bool is_idle = allowance.runs_pending == 0;
    if (!is_idle && (own_steps_ < steps_before_planning_ahead || is_over())) return {};
    if (is_idle && study_.rule() == StopRule::posterior) look_for_crossing();
    if (is_over()) {
      // The working draws are too few to end on.
      study_.look_closely();
      look(true);
      if (is_over()) return {};
    }
    const bool may_audit = is_idle || !was_audit_;
    was_audit_ = study_.is_decided() || (may_audit && study_.rule() == StopRule::safe && audit_.is_due());
    if (was_audit_) {
      if (const std::optional<Route> route = audit_.route()) return batch_of(*route, audit_mark, allowance);
      // Only deaths can keep it from being over, and any runs tell how common they are.
      if (study_.is_decided())
        return last_route_ && awaits_deaths() ? batch_of(*last_route_, design_mark, allowance)
                                              : std::vector<Experiment>();
    }
    if (!route_) route_ = design_(study_, open_contrasts());
    is_stuck_ = !route_;
    if (route_) last_route_ = route_;
    return route_ ? batch_of(ending_in_time(*route_), design_mark, allowance) : std::vector<Experiment>();
  }

  Progress progress() const override { return {study_.model().model.mdp.state_count(), estimate_}; }

  Findings conclude() override {
    const bool is_accurate = study_.look_closely();
    study_.aim();
    Findings findings = conclusion(study_, {.is_accurate = is_accurate, .is_stuck = is_stuck_});
    for (std::size_t at = 0; at < findings.results.size(); ++at) {
      if (deaths_.room_in(study_.tests()[at], study_.terms().confidence) == Deaths::Room::enough) continue;
      withhold(findings.results[at],
               "It holds on the model, but the model cannot die, and the runs that did may be enough to "
               "break it.");
    }
    findings.workload = workload_;
    const PointChecker& first = study_.tests().front().checker();
    if (wants_picture_ && findings.parameters.size() <= 2 && first.query() && first.threshold()) {
      findings.regions = feasible_set(study_.subject(), first.property());
    }
    return findings;
  }

 private:
  void look(bool must_aim) {
    const bool was_decided = study_.is_decided();
    study_.look();
    is_behind_ = false;
    next_look_ = grown(own_steps_, is_closing() ? closing_look_share : batch_share);
    if (!must_aim && was_decided == study_.is_decided()) return;
    study_.aim();
    next_aim_ = grown(own_steps_, plan_share);
    route_.reset();
    const auto open =
        std::ranges::find_if(study_.tests(), [](const ParametricTest& one) { return !one.truth(); });
    if (open != study_.tests().end() && !open->history().empty()) estimate_ = open->history().back().estimate;
  }

  /// The posterior rule stops at the first crossing, and the next may be long in coming, so none is missed.
  void look_for_crossing() {
    look(false);
    if (!study_.is_nearly_decided() || study_.posterior().is_grown()) return;
    study_.look_closely();
    look(true);
  }

  /// While a batch is one run, that run can end on the step that decides.
  Route ending_in_time(const Route& route) const {
    if (study_.rule() != StopRule::posterior || runs_in_batch(route) > 1 || study_.tally().can_lose_track() ||
        study_.model().model.is_timed())
      return route;
    const auto is_open = [](const ParametricTest& one) { return one.checker().has_truth() && !one.truth(); };
    const auto open = std::ranges::find_if(study_.tests(), is_open);
    if (std::ranges::count_if(study_.tests(), is_open) != 1 || !open->contrast()) return route;
    return cut_short(route, study_, *open->contrast(), open->p_holds());
  }

  std::size_t runs_in_batch(const Route& route) const {
    const double share = is_closing() ? closing_batch_share : batch_share;
    return static_cast<std::size_t>(share * static_cast<double>(own_steps_) / route.expected_steps);
  }

  /// With hidden steps a look costs too much for that.
  bool is_closing() const {
    return !study_.tally().can_lose_track() &&
           std::ranges::any_of(study_.tests(), &ParametricTest::is_closing);
  }

  bool is_over() const {
    if (study_.agreement() != Agreement::good) return study_.agreement() == Agreement::refuted;
    return study_.is_decided() && !awaits_deaths() &&
           (study_.rule() != StopRule::safe || audit_.allows_verdict());
  }

  bool awaits_deaths() const {
    return std::ranges::any_of(study_.tests(), [&](const ParametricTest& test) {
      return deaths_.room_in(test, study_.terms().confidence) == Deaths::Room::unknown;
    });
  }

  /// Numbers steer the runs only when no threshold is left to do so.
  std::vector<const Contrast*> open_contrasts() const {
    std::vector<const Contrast*> contrasts;
    for (const bool has_truth : {true, false}) {
      for (const ParametricTest& test : study_.tests()) {
        const bool is_open = test.checker().has_truth() == has_truth && !test.truth();
        if (is_open && test.contrast()) contrasts.push_back(&*test.contrast());
      }
      if (!contrasts.empty()) break;
    }
    return contrasts;
  }

  std::vector<Experiment> batch_of(const Route& route, std::string_view mark,
                                   const Allowance& allowance) const {
    Experiment experiment = route.experiment;
    experiment.stakes = {{std::string(mark), 0}};
    return std::vector(std::max(runs_in_batch(route), allowance.least_runs), experiment);
  }

  ParametricDesign design_;
  Study study_;
  Audit audit_{study_};
  std::string workload_;
  bool wants_picture_;
  std::optional<Route> route_;
  std::optional<Route> last_route_;
  Deaths deaths_;
  std::optional<Estimate> estimate_;
  std::size_t own_steps_ = 0;
  std::size_t next_look_ = 0;
  std::size_t next_aim_ = 0;
  bool is_behind_ = true;   ///< It has not looked since the last recorded run.
  bool was_audit_ = false;  ///< The last batch; `audit_` lacks it while it runs.
  bool is_stuck_ = false;
};

}  // namespace

std::unique_ptr<Inquiry> parametric_inquiry(const ParametricTask& task, const Alphabet& alphabet,
                                            const Terms& terms) {
  return std::make_unique<ParametricInquiry>(task, alphabet, terms);
}

}  // namespace assay

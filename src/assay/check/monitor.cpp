#include "assay/check/monitor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/check/output_reader.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

using Kind = Compiled::Kind;
using Outlook = Automaton::Outlook;

/// Where a state earns for each unit of time, and not for each step: the measurement of that time.
std::optional<std::size_t> clock_of(const Compiled& compiled, std::span<const Measure> measures) {
  const bool earns_by_time = compiled.node->details->clock == Clock::time || compiled.has_time_bound();
  if (!compiled.is_reward() || !earns_by_time) return std::nullopt;
  if (const auto clock = find_measure(measures, time_measure)) return clock;
  throw InputError(compiled.node->where,
                   "a run can be judged in continuous time only with [[--measure time]]");
}

std::vector<std::size_t> added_measures(const Compiled& compiled, std::span<const Measure> measures) {
  if (!compiled.total_bound || compiled.is_reward()) return compiled.rules.among(measures);
  const auto named = find_measure(measures, compiled.total_bound->name);
  if (named) return {*named};
  if (!compiled.has_time_bound()) return compiled.rules.among(measures);
  throw InputError(compiled.node->where,
                   "a run can be judged by a bound on time only with [[--measure time]]");
}

}  // namespace

class Monitor::Judge {
 public:
  Judge(Query query, const Model* model, std::span<const Measure> measures)
      : query_(std::move(query)),
        compiled_(query_.compiled()),
        automaton_(compiled_.formula.automaton),
        reader_(compiled_, model, measures),
        added_(added_measures(compiled_, measures)),
        clock_(clock_of(compiled_, measures)),
        earns_(compiled_.is_reward() || compiled_.has_reward_bound()),
        per_step_{0, compiled_.rules.empty() ? infinity : compiled_.rules.most_per_step(measures)} {
    // A step that lacks a measurement adds 0.
    for (const std::size_t measure : added_) {
      per_step_.lower += std::min(0.0, measures[measure].low);
      per_step_.upper += std::max(0.0, measures[measure].high);
    }
    if (clock_ && compiled_.kind != Kind::instantaneous) per_step_.upper = infinity;
    if (compiled_.kind == Kind::long_run_share) per_step_ = {0, 1};
  }

  void reset(std::string_view output, std::span<const double> measured) {
    memory_ = time_ = 0;
    total_ = measured_ = elapsed_ = 0;
    value_ = range();
    enter(reader_.reset(output, measured));
  }

  void step(std::string_view input, std::string_view output, std::span<const double> measured) {
    if (is_over()) return;
    measured_ = 0;
    for (const std::size_t measure : added_) {
      if (!measured.empty() && !std::isnan(measured[measure])) measured_ += measured[measure];
    }
    double lasted = 1;
    if (clock_) lasted = measured.empty() || std::isnan(measured[*clock_]) ? 0 : measured[*clock_];
    if (compiled_.has_time_bound()) stay_for(clock_ ? lasted : measured_);
    if (is_over()) return;
    earned_ = measured_ + (earns_ ? last_.reward * lasted + reader_.reward_of_input(input) : 0);
    total_ += earned_;
    if (earned_ != 0 && compiled_.total_bound) meet_bound_exactly();
    ++time_;
    enter(reader_.step(input, output, measured));
  }

  void halt() {
    if (is_over()) return;
    last_ = reader_.repeat(last_);
    if (compiled_.kind == Kind::long_run_share) {
      settle(static_cast<double>(last_.letter & 1U));
    } else if (clock_ && compiled_.total_bound) {
      stay_for(infinity);
    } else if (compiled_.total_bound) {
      wait_for_total();
    } else if (!compiled_.is_reward()) {
      settle(accepts_repeating(automaton_, memory_, last_.letter, steps_left()) ? 1 : 0);
    } else if (compiled_.kind == Kind::reward_until) {
      for (std::size_t step = 0; step < automaton_.states.size() && !is_over(); ++step) {
        total_ += last_.reward;
        enter(last_);
      }
      if (!is_over()) settle(infinity);
    } else if (compiled_.kind != Kind::cumulative) {
      settle(last_.reward);
    } else {
      settle(last_.reward == 0 ? total_ : total_ + last_.reward * (steps_left() ? *steps_left() : infinity));
    }
  }

  Bounds value() const { return value_; }
  Bounds range() const { return compiled_.is_reward() ? to_earn(0) : Bounds{0, 1}; }
  Bounds step_range() const { return per_step_; }
  double latest_step() const {
    return compiled_.kind == Kind::long_run_share ? static_cast<double>(last_.letter & 1U) : earned_;
  }

 private:
  Bounds to_earn(std::uint32_t time) const {
    if (compiled_.kind == Kind::instantaneous || compiled_.is_long_run()) return per_step_;
    const bool is_endless = compiled_.kind == Kind::reward_until || !automaton_.horizon;
    const double steps = is_endless ? infinity : *automaton_.horizon - time;
    if (steps == 0) return {};
    // A goal that is never reached makes the total infinite.
    const bool can_gain = per_step_.upper > 0 || compiled_.kind == Kind::reward_until;
    return {per_step_.lower == 0 ? 0 : steps * per_step_.lower, can_gain && is_endless ? infinity
                                                                : can_gain ? steps * per_step_.upper
                                                                           : 0};
  }

  bool is_over() const { return value_.lower == value_.upper || !last_.is_understood; }
  void settle(double value) { value_ = {value, value}; }

  std::optional<std::uint32_t> steps_left() const {
    return automaton_.horizon ? std::optional(*automaton_.horizon - time_) : std::nullopt;
  }

  /// Steps of 0.1 and 0.2 s meet a deadline of 0.3 s, though their sum as doubles passes it.
  void meet_bound_exactly() {
    constexpr double rounding = 1e-13;
    for (const double end : {compiled_.total_bound->least, compiled_.total_bound->most}) {
      if (std::abs(total_ - end) < rounding * std::abs(total_)) total_ = end;
    }
  }

  /// The goal counts only while the total is within its bound, and the run has missed it once that is passed.
  Letter within_bound(Letter letter) const {
    constexpr Letter stay = 1;
    if (!compiled_.total_bound || clock_) return letter;
    if (compiled_.total_bound->is_passed_by(total_)) return 0;
    return compiled_.total_bound->is_reached_by(total_) ? letter : letter & stay;
  }

  /// A bound on time may start or end while the run is still in its last state.
  void stay_for(double duration) {
    const TotalBound& bound = *compiled_.total_bound;
    const double before = std::exchange(elapsed_, elapsed_ + duration);
    if (clock_ && elapsed_ > bound.most) {
      settle(compiled_.kind == Kind::cumulative ? total_ + last_.reward * (bound.most - before)
                                                : last_.reward);
    } else if (!clock_ && !bound.is_reached_by(before) && elapsed_ > bound.least) {
      memory_ = automaton_.after(memory_, last_.letter);
    }
  }

  /// A halted run can still earn its way up to a lower bound.
  void wait_for_total() {
    const TotalBound& bound = *compiled_.total_bound;
    if (last_.reward > 0 && !bound.is_reached_by(total_))
      total_ += (std::ceil((bound.least - total_) / last_.reward) - 1) * last_.reward;
    for (int step = 0; step < 2 && !is_over(); ++step) {
      // Where the total is the time, it passes by itself.
      total_ =
          bound.is_time ? std::max(total_, std::nextafter(bound.least, infinity)) : total_ + last_.reward;
      enter(last_);
    }
    if (!is_over()) settle(compiled_.formula.until->negated ? 1 : 0);
  }

  void enter(const Reading& reading) {
    last_ = reading;
    if (!reading.is_understood || compiled_.is_long_run()) return;
    memory_ = automaton_.after(memory_, within_bound(reading.letter));
    const Outlook outlook = automaton_.states[memory_].outlook;
    const bool is_due = automaton_.horizon == time_;
    if (!compiled_.is_reward()) {
      const bool holds = outlook == Outlook::open ? !automaton_.accepting.empty() : outlook == Outlook::holds;
      if (is_due || outlook != Outlook::open) settle(holds ? 1 : 0);
    } else if (compiled_.kind == Kind::instantaneous) {
      if (is_due) settle(reading.reward + measured_);
    } else if (is_due || outlook != Outlook::open) {
      settle(outlook == Outlook::fails ? infinity : total_);
    } else {
      const Bounds rest = to_earn(time_);
      value_ = {total_ + rest.lower, total_ + rest.upper};
    }
  }

  Query query_;
  const Compiled& compiled_;
  const Automaton& automaton_;
  OutputReader reader_;
  std::vector<std::size_t> added_;  ///< The measures in the total.
  std::optional<std::size_t> clock_;
  bool earns_;  ///< Whether rewards are in it.
  Bounds per_step_;
  Reading last_;
  std::uint32_t memory_ = 0;
  std::uint32_t time_ = 0;
  double total_ = 0;
  double elapsed_ = 0;   ///< Under a bound on time.
  double earned_ = 0;    ///< By the last step.
  double measured_ = 0;  ///< The part of that which it reported.
  Bounds value_;
};

Monitor::Monitor(const Query& query, const Model* model, std::span<const Measure> measures)
    : judge_(std::make_unique<Judge>(query, model, measures)) {}
Monitor::Monitor(Monitor&&) noexcept = default;
Monitor& Monitor::operator=(Monitor&&) noexcept = default;
Monitor::~Monitor() = default;

void Monitor::reset(std::string_view output, std::span<const double> measured) {
  judge_->reset(output, measured);
}
void Monitor::step(std::string_view input, std::string_view output, std::span<const double> measured) {
  judge_->step(input, output, measured);
}
void Monitor::halt() {
  judge_->halt();
}
Bounds Monitor::value() const {
  return judge_->value();
}
Bounds Monitor::step_range() const {
  return judge_->step_range();
}
double Monitor::latest_step() const {
  return judge_->latest_step();
}
Bounds Monitor::range() const {
  return judge_->range();
}

}  // namespace assay

#include "assay/check/monitor.hpp"

#include <algorithm>
#include <cmath>

#include "assay/check/output_reader.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

using Kind = Compiled::Kind;
using Outlook = Automaton::Outlook;

}  // namespace

class Monitor::Judge {
 public:
  Judge(Query query, const Model* model, std::span<const Measure> measures)
      : query_(std::move(query)),
        compiled_(query_.compiled()),
        automaton_(compiled_.formula.automaton),
        reader_(compiled_, model, measures),
        added_(compiled_.rules.among(measures)),
        per_step_{0, compiled_.rules.empty() ? infinity : compiled_.rules.most_per_step(measures)} {
    // A step that lacks a measurement adds 0.
    for (const std::size_t measure : added_) {
      per_step_.lower += std::min(0.0, measures[measure].low);
      per_step_.upper += std::max(0.0, measures[measure].high);
    }
  }

  void reset(std::string_view output, std::span<const double> measured) {
    memory_ = time_ = 0;
    total_ = latest_ = 0;
    value_ = range();
    enter(reader_.reset(output, measured));
  }

  void step(std::string_view input, std::string_view output, std::span<const double> measured) {
    if (is_over()) return;
    latest_ = 0;
    for (const std::size_t measure : added_) {
      if (!measured.empty() && !std::isnan(measured[measure])) latest_ += measured[measure];
    }
    if (compiled_.is_reward()) total_ += last_.reward + reader_.reward_of_input(input) + latest_;
    ++time_;
    enter(reader_.step(input, output, measured));
  }

  void halt() {
    if (is_over()) return;
    if (!compiled_.is_reward()) {
      settle(accepts_repeating(automaton_, memory_, last_.letter, steps_left()) ? 1 : 0);
    } else if (compiled_.kind == Kind::reward_until) {
      for (std::size_t step = 0; step < automaton_.states.size() && !is_over(); ++step) {
        total_ += last_.reward;
        enter(last_);
      }
      if (!is_over()) settle(infinity);
    } else if (compiled_.kind == Kind::instantaneous) {
      settle(last_.reward);
    } else {
      settle(last_.reward == 0 ? total_ : total_ + last_.reward * (steps_left() ? *steps_left() : infinity));
    }
  }

  Bounds value() const { return value_; }
  Bounds range() const { return compiled_.is_reward() ? to_earn(0) : Bounds{0, 1}; }
  Bounds step_range() const { return per_step_; }

 private:
  Bounds to_earn(std::uint32_t time) const {
    if (compiled_.kind == Kind::instantaneous) return per_step_;
    const bool is_endless = compiled_.kind == Kind::reward_until || !automaton_.horizon;
    const double steps = is_endless ? infinity : *automaton_.horizon - time;
    if (steps == 0) return {};
    return {per_step_.lower == 0 ? 0 : steps * per_step_.lower,
            is_endless ? infinity : steps * per_step_.upper};
  }

  bool is_over() const { return value_.lower == value_.upper || !last_.is_understood; }
  void settle(double value) { value_ = {value, value}; }

  std::optional<std::uint32_t> steps_left() const {
    return automaton_.horizon ? std::optional(*automaton_.horizon - time_) : std::nullopt;
  }

  void enter(const Reading& reading) {
    last_ = reading;
    if (!reading.is_understood) return;
    memory_ = automaton_.after(memory_, reading.letter);
    const Outlook outlook = automaton_.states[memory_].outlook;
    const bool is_due = automaton_.horizon == time_;
    if (!compiled_.is_reward()) {
      const bool holds = outlook == Outlook::open ? !automaton_.accepting.empty() : outlook == Outlook::holds;
      if (is_due || outlook != Outlook::open) settle(holds ? 1 : 0);
    } else if (compiled_.kind == Kind::instantaneous) {
      if (is_due) settle(reading.reward + latest_);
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
  std::vector<std::size_t> added_;  ///< The measures that are rewards.
  Bounds per_step_;
  Reading last_;
  std::uint32_t memory_ = 0;
  std::uint32_t time_ = 0;
  double total_ = 0;
  double latest_ = 0;  ///< What the last step's measurements earned.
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
Bounds Monitor::range() const {
  return judge_->range();
}

}  // namespace assay

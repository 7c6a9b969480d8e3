#include "assay/check/monitor.hpp"

#include "assay/check/output_reader.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

using Kind = Compiled::Kind;
using Outlook = Automaton::Outlook;

}  // namespace

class Monitor::Judge {
 public:
  Judge(Query query, const Model* model)
      : query_(std::move(query)),
        compiled_(query_.compiled()),
        automaton_(compiled_.formula.automaton),
        reader_(compiled_, model) {}

  void reset(std::string_view output) {
    memory_ = time_ = 0;
    total_ = 0;
    value_ = {0, query_.greatest_value()};
    enter(reader_.reset(output));
  }

  void step(std::string_view input, std::string_view output) {
    if (is_over()) return;
    if (compiled_.is_reward()) total_ += last_.reward + reader_.reward_of_input(input);
    ++time_;
    enter(reader_.step(input, output));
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

 private:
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
      if (is_due) settle(reading.reward);
    } else if (is_due || outlook != Outlook::open) {
      settle(outlook == Outlook::fails ? infinity : total_);
    } else {
      value_ = {total_, total_ + compiled_.most_to_earn(time_)};
    }
  }

  Query query_;
  const Compiled& compiled_;
  const Automaton& automaton_;
  OutputReader reader_;
  Reading last_;
  std::uint32_t memory_ = 0;
  std::uint32_t time_ = 0;
  double total_ = 0;
  Bounds value_;
};

Monitor::Monitor(const Query& query, const Model* model) : judge_(std::make_unique<Judge>(query, model)) {}
Monitor::Monitor(Monitor&&) noexcept = default;
Monitor& Monitor::operator=(Monitor&&) noexcept = default;
Monitor::~Monitor() = default;

void Monitor::reset(std::string_view output) {
  judge_->reset(output);
}
void Monitor::step(std::string_view input, std::string_view output) {
  judge_->step(input, output);
}
void Monitor::halt() {
  judge_->halt();
}
Bounds Monitor::value() const {
  return judge_->value();
}

}  // namespace assay

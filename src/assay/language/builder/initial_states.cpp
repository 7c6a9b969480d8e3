#include "assay/language/builder/initial_states.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/base/stopping.hpp"
#include "assay/language/builder/state_table.hpp"
#include "assay/language/compiled/guards.hpp"

namespace assay::language {
namespace {

constexpr std::size_t max_tries = 200'000'000;

InputError too_open(const Expression& clause) {
  return {clause.where, fmt::format("this init block leaves more than {} states to try", max_tries)};
}

/// Tries values for one variable after another, and backs up as soon as a term that they settle fails.
class InitialStates {
 public:
  InitialStates(const Program& program, const InitialVisitor& visit)
      : program_(program), variables_(program.layout.variables), visit_(visit), machine_(variables_) {}

  void visit_declared() {
    for (Register place = 0; place < variables_.size(); ++place)
      machine_[place] = program_.initial_values[place];
    visit_current();
  }

  void visit_satisfying(const Expr& clause) {
    prepare(clause);
    alike_ = unconstrained_values(clause);
    if (alike_ > max_tries) throw too_open(*clause);
    if (!holds(0)) return;
    if (variables_.empty()) return visit_current();
    machine_[0] = ranges_[0].lower - 1;
    // The first `depth` variables have values.
    for (std::size_t depth = 1; depth > 0;) {
      poll_.after();
      if (++tries_ > max_tries) throw too_open(*clause);
      if (++machine_[depth - 1] > ranges_[depth - 1].upper) {
        --depth;
      } else if (!holds(depth)) {
        continue;
      } else if (depth == variables_.size()) {
        visit_current();
      } else {
        machine_[depth] = ranges_[depth].lower - 1;
        ++depth;
      }
    }
  }

  bool found_any() const { return !packed_.empty(); }

 private:
  /// Each solution stands for this many states.
  double unconstrained_values(const Expr& clause) const {
    const std::vector<std::string> named = variables_of(clause);
    double count = 1;
    for (const Variable& variable : variables_) {
      if (!std::ranges::contains(named, variable.name)) count *= 1.0 + variable.high - variable.low;
    }
    return count;
  }

  void prepare(const Expr& clause) {
    ranges_.clear();
    for (const Variable& variable : variables_) ranges_.emplace_back(variable.low, variable.high);
    terms_.assign(variables_.size() + 1, {});
    for (const Expr& term : chain_terms(clause, Op::conjunction)) {
      if (const std::optional<Pin> pin = pin_of(term, machine_)) {
        ValueRange& range = ranges_[pin->variable];
        range = {std::max(range.lower, pin->value), std::min(range.upper, pin->value)};
      }
      Register needed = 0;
      for (const std::string& name : variables_of(term))
        needed = std::max(needed, machine_.variable(name) + 1);
      terms_[needed].push_back(machine_.compile(term));
    }
  }

  bool holds(std::size_t depth) {
    return std::ranges::all_of(terms_[depth], [&](const Code& code) { return machine_.run(code) != 0; });
  }

  void visit_current() {
    packed_.assign(program_.layout.words_per_state, 0);
    for (Register place = 0; place < variables_.size(); ++place) {
      packed_[variables_[place].word] ^= change_to(variables_[place], machine_[place], packed_.data());
    }
    visit_(packed_.data(), static_cast<std::size_t>(alike_));
  }

  const Program& program_;
  const std::vector<Variable>& variables_;
  const InitialVisitor& visit_;
  Machine machine_;
  std::vector<ValueRange> ranges_;        ///< By variable.
  std::vector<std::vector<Code>> terms_;  ///< By the number of variables that they need.
  std::vector<std::uint64_t> packed_;
  double alike_ = 1;  ///< The `unconstrained_values` of the clause at hand.
  std::size_t tries_ = 0;
  StopPoll poll_;
};

}  // namespace

void for_each_initial_state(const Program& program, const InitialVisitor& visit) {
  InitialStates states(program, visit);
  if (!program.initial_states) return states.visit_declared();
  for (const Expr& clause : chain_terms(program.initial_states, Op::disjunction))
    states.visit_satisfying(clause);
  if (!states.found_any())
    throw InputError(program.initial_states->where, "no state satisfies this init block");
}

}  // namespace assay::language

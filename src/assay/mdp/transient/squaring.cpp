#include <algorithm>
#include <cmath>

#include "assay/base/stopping.hpp"
#include "assay/mdp/solver/numbers.hpp"
#include "assay/mdp/transient/generator.hpp"

namespace assay {
namespace {

/// The time is halved until it holds at most this many ticks on average.
constexpr double ticks_in_first_span = 16;
/// More ticks than this in that span have a chance below 1e-400.
constexpr std::size_t most_ticks = 400;

template <class Number>
class Squaring {
 public:
  Squaring(const Generator& generator, const Expectation& expectation, double rate, int halvings)
      : size_(generator.size()), chances_(size_ * size_), earned_(size_) {
    const Mdp& rates = generator.rates;
    const Number mean = Number(rate) * std::ldexp(expectation.duration, -halvings);
    std::vector<Number> exactly(most_ticks + 1);
    std::vector<Number> more_than(most_ticks + 1);
    exactly[0] = 1;
    for (std::size_t ticks = 1; ticks <= most_ticks; ++ticks)
      exactly[ticks] = exactly[ticks - 1] * mean / ticks;
    for (std::size_t ticks = most_ticks; ticks-- > 0;)
      more_than[ticks] = more_than[ticks + 1] + exactly[ticks + 1];
    const Number total = exactly[0] + more_than[0];

    std::vector<Number> moving;
    std::vector<Number> staying;
    for (const StateId state : rates.states()) {
      // Summed anew, or rounding would let runs leak or multiply at every tick.
      Number inside = 0;
      for (const std::size_t transition : rates.transitions(ChoiceId(state))) {
        inside += moving.emplace_back(Number(rates.probability[transition]) / rate);
      }
      staying.push_back(1 - inside - Number(generator.outwards[state]) / rate);
    }
    for (std::size_t from = 0; from < size_; ++from) {
      stop_if_asked();
      std::vector<Number> now(size_);
      now[from] = 1;
      for (std::size_t ticks = 0; ticks < most_ticks; ++ticks) {
        const Number chance = exactly[ticks] / total;
        Number worth = 0;
        std::vector<Number> next(size_);
        for (const StateId state : rates.states()) {
          if (now[state] == 0) continue;
          chances_[from * size_ + state] += chance * now[state];
          worth += now[state] * expectation.worth[state];
          next[state] += now[state] * staying[state];
          for (const std::size_t transition : rates.transitions(ChoiceId(state))) {
            next[rates.target[transition]] += now[state] * moving[transition];
          }
        }
        earned_[from] += worth * more_than[ticks] / total / rate;
        now = std::move(next);
      }
    }
  }

  void double_time() {
    std::vector<Number> columns(chances_.size());
    for (std::size_t at = 0; at < columns.size(); ++at)
      columns[at % size_ * size_ + at / size_] = chances_[at];
    const std::vector<Number> earned = earned_;
    std::vector<Number> row(size_);
    for (std::size_t from = 0; from < size_; ++from) {
      poll_.after(chances_.size());
      earned_[from] += mean_after(from, earned.data());
      for (std::size_t to = 0; to < size_; ++to) row[to] = mean_after(from, &columns[to * size_]);
      std::ranges::copy(row, &chances_[from * size_]);
    }
  }

  Number mean_after(std::size_t from, const Number* values) const {
    Number sum = 0;
    for (std::size_t via = 0; via < size_; ++via) sum += chances_[from * size_ + via] * values[via];
    return sum;
  }

  const Number& earned(std::size_t from) const { return earned_[from]; }

 private:
  std::size_t size_;
  std::vector<Number> chances_;  ///< Of where a run from each state is at the end of the span.
  std::vector<Number> earned_;   ///< Over the span.
  StopPoll poll_;
};

template <class Number>
std::vector<double> squared_values(const Generator& generator, const Expectation& expectation, double rate,
                                   int halvings) {
  Squaring<Number> span(generator, expectation, rate, halvings);
  for (int doubling = 0; doubling < halvings; ++doubling) span.double_time();
  const std::vector<Number> worth(expectation.worth.begin(), expectation.worth.end());
  std::vector<double> values;
  for (const StateId state : expectation.from) {
    const bool is_at_end = expectation.over == Expectation::Over::the_end;
    values.push_back(
        static_cast<double>(is_at_end ? span.mean_after(state, worth.data()) : span.earned(state)));
  }
  return values;
}

}  // namespace

std::vector<Bounds> expect_by_squaring(const Generator& generator, const Expectation& expectation,
                                       double rate) {
  const double ticks = rate * expectation.duration;
  const int halvings = std::max(0, static_cast<int>(std::ceil(std::log2(ticks / ticks_in_first_span))));
  // Nothing is subtracted but in the chance of staying, so each doubling at most doubles the relative error.
  const double row_roundings = rounding_error(generator.rates) / std::numeric_limits<double>::epsilon();
  const double roundings =
      std::ldexp(most_ticks * (2 * row_roundings + 4) + 2 * static_cast<double>(generator.size()), halvings);
  double error = std::expm1(roundings * static_cast<double>(std::numeric_limits<long double>::epsilon()));
  const bool needs_width = error > std::max(expectation.precision, default_precision) / 4;
  if (needs_width)
    error = std::expm1(roundings * static_cast<double>(std::numeric_limits<WideFloat>::epsilon()));
  // The rates were rounded. That shifts the log-likelihood of a run by a sum of one term for each jump, whose
  // mean is about 0. No value above 1e-300 can gain more from it than 40 of its standard deviations.
  error += rounding_error(generator.rates) * (40 * std::sqrt(ticks) + 700);

  const auto solve = needs_width ? squared_values<WideFloat> : squared_values<long double>;
  std::vector<Bounds> bounds;
  for (const double value : solve(generator, expectation, rate, halvings)) {
    bounds.push_back({value < least_value ? 0 : value * (1 - error), value * (1 + error) + least_value});
  }
  return bounds;
}

}  // namespace assay

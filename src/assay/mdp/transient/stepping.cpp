#include <algorithm>
#include <cmath>

#include "assay/base/stopping.hpp"
#include "assay/mdp/transient/generator.hpp"
#include "assay/mdp/transient/poisson.hpp"
#include "assay/mdp/transient/step_matrix.hpp"

namespace assay {
namespace {

constexpr std::size_t steps_between_looks = 16;
/// A closed form for the rest needs this many steps in all, and three quarters of them still to come.
constexpr double least_steps_to_foresee = 2000;

/// Sums the expected worth after each number of ticks, weighted by the chance or the time of that number.
class Stepping {
 public:
  Stepping(const Generator& generator, const Expectation& expectation, double rate)
      : asked_(expectation),
        is_closed_(std::ranges::max(generator.outwards) == 0),
        size_(generator.size()),
        is_at_end_(expectation.over == Expectation::Over::the_end),
        rate_(rate),
        mean_(rate * expectation.duration),
        rounding_(rounding_error(generator.rates) + rounding_error(0)),
        matrix_(generator, rate),
        values_(expectation.worth),
        next_(matrix_.padded_size()),
        sums_(expectation.from.size()) {
    values_.resize(matrix_.padded_size());
  }

  std::optional<std::vector<Bounds>> run(double most_steps) && {
    const double window = Poisson::least_count(mean_);
    for (StopPoll poll; static_cast<double>(step_) < most_steps; ++step_) {
      poll.after(matrix_.target.size() + size_);
      if (!poisson_ && static_cast<double>(step_) >= window) poisson_.emplace(mean_);
      matrix_.multiply(values_, next_);
      const bool looks = step_ % steps_between_looks == 0;
      if (looks && can_foresee()) {
        if (auto bounds = foreseen()) return bounds;
      }
      if (const double weight = this->weight(); weight > 0) {
        for (std::size_t at = 0; at < sums_.size(); ++at) sums_[at] += weight * values_[asked_.from[at]];
      }
      values_.swap(next_);
      if (looks) {
        if (auto bounds = cut_off()) return bounds;
      }
    }
    return std::nullopt;
  }

 private:
  double weight() const {
    if (is_at_end_) return poisson_ ? poisson_->exactly(step_) : 0;
    return (poisson_ ? poisson_->more_than(step_) : 1) / rate_;
  }

  double whole_weight() const { return is_at_end_ ? 1 : asked_.duration; }
  /// What flushing to 0 can take away.
  double slack() const { return 4 * StepMatrix::flushed * (mean_ + 1) * whole_weight(); }

  Bounds with_rest(std::size_t at, Bounds rest) const {
    const double error = std::expm1(static_cast<double>(step_ + 2) * rounding_);
    return {(sums_[at] + rest.lower) * (1 - error), (sums_[at] + rest.upper) * (1 + error) + slack()};
  }

  bool is_negligible(std::size_t at, Bounds rest) const {
    return rest.upper - rest.lower <= std::max(asked_.precision / 4 * (sums_[at] + rest.lower), slack());
  }

  /// No later value is above the greatest now, nor below the least if no run leaves.
  std::optional<std::vector<Bounds>> cut_off() const {
    double weight = is_at_end_ ? 1 : (mean_ - static_cast<double>(step_ + 1)) / rate_;
    if (poisson_) weight = is_at_end_ ? poisson_->more_than(step_) : poisson_->excess_over(step_) / rate_;
    const auto [least, most] = std::ranges::minmax(std::span(values_).first(size_));
    const Bounds rest{is_closed_ ? least * weight : 0, most * weight};
    const bool is_level = is_closed_ && most - least <= 64 * rounding_ * most;
    std::vector<Bounds> bounds;
    for (std::size_t at = 0; at < sums_.size(); ++at) {
      if (!is_level && !is_negligible(at, rest)) return std::nullopt;
      bounds.push_back(with_rest(at, rest));
    }
    return bounds;
  }

  bool can_foresee() const {
    return mean_ >= least_steps_to_foresee && static_cast<double>(step_) < mean_ / 4;
  }

  /// The weight of this step and all later ones, if each is worth `factor` times the one before. The chance
  /// of fewer ticks than this step is negligible, even for a mean half as large.
  double geometric_weight(long double factor) const {
    const long double exponent = -(1 - factor) * mean_ - static_cast<long double>(step_) * std::log(factor);
    if (is_at_end_) return static_cast<double>(std::exp(exponent));
    if (factor == 1) return (mean_ - static_cast<double>(step_)) / rate_;
    return static_cast<double>(-std::expm1(exponent) / (1 - factor) / rate_);
  }

  /// If this step multiplies each value by a factor in some range, so does every later one (Collatz, 1942).
  /// The range closes once the fast part of a stiff chain has settled.
  std::optional<std::vector<Bounds>> foreseen() const {
    Bounds factor{infinity, 0};
    for (std::size_t state = 0; state < size_; ++state) {
      if (values_[state] == 0 && next_[state] == 0) continue;
      const double ratio = next_[state] / values_[state];
      if (ratio > 2) return std::nullopt;
      factor = {std::min(factor.lower, ratio), std::max(factor.upper, ratio)};
    }
    if (factor.lower > factor.upper) return std::nullopt;
    const bool is_final = factor.lower >= 0.5 && factor.upper - factor.lower <= rounding_;
    const Bounds weight{factor.lower < 0.5 ? 0 : geometric_weight(factor.lower * (1.0L - rounding_)),
                        geometric_weight(std::max(factor.upper, 0.5) * (1.0L + rounding_))};
    // A closed chain does better to wait until its values are level.
    if (!std::isfinite(weight.upper) || (is_closed_ && is_final && mean_ * rounding_ > asked_.precision)) {
      return std::nullopt;
    }
    std::vector<Bounds> bounds;
    for (std::size_t at = 0; at < sums_.size(); ++at) {
      const double value = values_[asked_.from[at]];
      const Bounds rest{value * weight.lower, value * weight.upper};
      if (!is_final && !is_negligible(at, rest)) return std::nullopt;
      bounds.push_back(with_rest(at, rest));
    }
    return bounds;
  }

  const Expectation& asked_;
  bool is_closed_;
  std::size_t size_;
  bool is_at_end_;
  double rate_;
  double mean_;  ///< Of the number of ticks.
  double rounding_;
  StepMatrix matrix_;
  std::optional<Poisson> poisson_;
  std::size_t step_ = 0;
  std::vector<double> values_;
  std::vector<double> next_;
  std::vector<double> sums_;
};

}  // namespace

std::optional<std::vector<Bounds>> expect_by_steps(const Generator& generator, const Expectation& expectation,
                                                   double rate, double most_steps) {
  return Stepping(generator, expectation, rate).run(most_steps);
}

}  // namespace assay

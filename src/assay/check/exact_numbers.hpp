#pragma once

#include <optional>
#include <vector>

#include "assay/check/formula/product.hpp"
#include "assay/language/exact.hpp"
#include "assay/mdp/solver/numbers.hpp"

namespace assay {

/// Some tens of seconds.
inline constexpr std::size_t max_exact_operations = 50'000'000;

/// A product's numbers in the fractions that the model's text stands for.
class ExactNumbers {
 public:
  ExactNumbers(const Application& application, const Objective& product);

  Rational probability(std::size_t transition) const;
  Rational sojourn(StateId state) const;
  /// For each step or unit of time.
  Rational state_reward(StateId state) const;
  /// Of one visit.
  Rational reward(StateId state, ChoiceId choice) const;

 private:
  const Application& application_;
  const Objective& product_;
  std::optional<std::size_t> structure_;
  std::optional<RewardTable> rewards_;
};

[[noreturn]] void refuse_as_too_close(const Application& application);

/// By start of `product`, which comes from `explore_product`.
std::vector<std::optional<Rational>> exact_long_run(const Application& application, const Objective& product);

}  // namespace assay

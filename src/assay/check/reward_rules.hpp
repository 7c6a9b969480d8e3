#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/model/measure.hpp"

namespace assay {

/// Rewards for a system that has none of its own, as `--reward` gives them. Each step earns the sum of
///   `prize10=10`  10 if the output before it shows the label `prize10`;
///   `prize`       the number that this output gives to `prize`, or 1 if it shows that label;
///   `[send]=2`    2 if its input is `send`;
///   `1`           1.
class RewardRules {
 public:
  RewardRules() = default;
  /// Throws `InputError` for an amount that is negative or not finite.
  explicit RewardRules(std::vector<std::string> texts);

  bool empty() const { return texts_.empty(); }
  const std::vector<std::string>& texts() const { return texts_; }
  /// The labels and variables that the rules speak of.
  std::vector<std::string> names() const;
  std::vector<std::string> inputs() const;

  /// Throws `InputError` if a variable is negative.
  double of_output(std::string_view output) const;
  double of_input(std::string_view input) const;
  /// Infinite if a rule reads a variable that is none of `measures`. Those are left out.
  double most_per_step(std::span<const Measure> measures = {}) const;
  /// The places in `measures` of those that the rules add up. A step earns them as it reports them.
  std::vector<std::size_t> among(std::span<const Measure> measures) const;

 private:
  enum class Kind { label, variable, input, step };

  struct Rule {
    Kind kind;
    std::string name;
    double amount = 1;
  };

  static Rule parse(const std::string& text);

  std::vector<std::string> texts_;
  std::vector<Rule> rules_;
};

}  // namespace assay

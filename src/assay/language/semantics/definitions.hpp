#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/language/build.hpp"
#include "assay/language/expression.hpp"

namespace assay {
namespace language {

class Algebra;

using Meanings = std::map<std::string, Expr, std::less<>>;

/// A model's numbers, as ids in an algebra, which no longer changes once the model is built.
struct Numbers {
  std::shared_ptr<Algebra> algebra;
  /// By transition. In a state with rates they are the rates, and the choice's reward is a rate too.
  std::vector<FunctionId> probability;
  std::vector<RewardFunctions> rewards;
};

}  // namespace language

struct Definitions {
  language::Meanings names;  ///< Resolved constants and formulas; null for a constant with no value.
  language::Meanings labels;
  language::Numbers numbers;
};

}  // namespace assay

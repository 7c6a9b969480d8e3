#pragma once

#include <map>
#include <string>
#include <vector>

#include "assay/language/expression.hpp"

namespace assay {

/// Values for the constants that a model or a property file leaves undefined.
using Constants = std::map<std::string, Expr, std::less<>>;

/// Reads `a=1,b=0.5,c=1/3,d=true`, which may be empty. Errors cite `option`.
Constants parse_constants(const std::string& text, const std::string& option = "--const");

/// A constant that takes several values in turn.
struct ConstantRange {
  std::string name;
  std::vector<Expr> values;
};

/// The same, where `k=1:5` is each whole number from 1 to 5, and `k=0:0.5:10` goes in steps of a half.
/// The result has the first value of each range.
Constants parse_constants(const std::string& text, std::vector<ConstantRange>& ranges);

}  // namespace assay

#pragma once

#include <cstddef>

#include "assay/language/expression.hpp"

namespace assay::language {

/// Turns a parsed tree into a typed one. A subclass says what its names mean.
class Resolver {
 public:
  virtual ~Resolver() = default;

  Expr resolve(const Expr& tree);
  /// Also requires a type.
  Expr resolve(const Expr& tree, Type wanted);

 protected:
  /// The resolved tree for an identifier or a label. It may call `resolve`.
  virtual Expr meaning(const Expr& name) = 0;
  /// Renaming can swap one built-in function for another.
  virtual Op renamed_function(Op op) const { return op; }
  /// What a bound counts in this model, given what it was written to count.
  virtual Clock clock_for(Clock written) const { return written; }

 private:
  std::size_t depth_ = 0;
};

}  // namespace assay::language

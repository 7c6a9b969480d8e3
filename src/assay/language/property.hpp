#pragma once

#include <string>
#include <vector>

#include "assay/language/constants.hpp"
#include "assay/language/expression.hpp"
#include "assay/model/model.hpp"

namespace assay {

struct Property {
  std::string name;   ///< Empty unless it was written `"name": ...`.
  std::string text;   ///< As typed.
  Expr tree;          ///< Not resolved: it has no types yet, and a model's constants look like variables.
  std::string fault;  ///< Why it could not be read, if it has no tree.
};

/// Conditions, discounts and multiple objectives are refused by name.
Property parse_property(const std::string& text);

/// The properties of a `.props` file, with its constants, formulas, labels and references to named
/// properties written out. Takes the values of the file's undefined constants out of `constants`.
std::vector<Property> read_properties(Source file, Constants& constants);
/// The same, but a property that cannot be read gets a `fault`, and the others are still read.
std::vector<Property> read_each_property(Source file, Constants& constants);

/// The tree with these values in the place of their names.
Expr with_constants(const Expr& tree, const Constants& constants);

/// Writes out the model's constants and formulas, gives every node its type, and checks types, step bounds
/// and thresholds. Where states have variables, unknown names and labels are errors. Where they show
/// outputs, any name is a variable. Resolving twice does no harm.
Expr resolve(const Expr& tree, const Model& model);
/// The same for a black box.
Expr resolve(const Expr& tree);

/// The same for a black box that runs in continuous time.
Expr resolve_in_time(const Expr& tree);

/// Throws if a model whose states show outputs never shows one of the resolved tree's labels or variables.
void require_shown(const Expr& tree, const Model& model);

/// The resolved tree in terms of what `model` reports when it is played as a system, so that it can be
/// judged on outputs alone: the labels of a model with parameters are written out too.
Expr resolve_for_outputs(const Expr& tree, const Model& model);

}  // namespace assay

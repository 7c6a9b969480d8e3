#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "assay/base/names.hpp"
#include "assay/language/built_in_labels.hpp"
#include "assay/language/property.hpp"
#include "assay/language/semantics/definitions.hpp"
#include "assay/language/semantics/resolver.hpp"
#include "assay/language/syntax/declarations.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

InputError unknown_name(const Expression& use, const std::set<std::string_view>& known) {
  const bool is_label = use.op == Op::label;
  if (!is_label && known.contains(use.name)) {
    return {use.where, fmt::format("'{0}' is a label, so it needs double quotes: \"{0}\"", use.name)};
  }
  if (!is_label) return {use.where, fmt::format("the model has no variable or constant '{}'", use.name)};
  const auto nearest = nearest_names(use.name, std::vector<std::string>(known.begin(), known.end()));
  return {use.where, fmt::format("the model has no label \"{}\"{}{}", use.name,
                                 known.empty() ? "" : "; nearest: ", joined(nearest, ", "))};
}

std::set<std::string_view> labels_in(const Model& model) {
  std::set<std::string_view> labels;
  for (const auto& [name, states] : model.labels) labels.insert(name);
  for (const std::string& output : model.alphabet.outputs.names()) {
    if (output == disabled_reply) continue;
    for (const std::string_view part : propositions(output)) labels.insert(part);
  }
  return labels;
}

class PropertyResolver : public language::Resolver {
 public:
  /// `model` is null for a black box.
  PropertyResolver(const Model* model, bool writes_out_labels)
      : model_(model),
        definitions_(model != nullptr ? model->definitions.get() : nullptr),
        writes_out_labels_(writes_out_labels && definitions_ != nullptr) {}

 private:
  bool allows_any_name() const { return model_ == nullptr || !model_->output.empty(); }

  Expr meaning(const Expr& name) override { return name->op == Op::label ? label(*name) : identifier(name); }

  Clock clock_for(Clock written) const override {
    if (model_ == nullptr || written == Clock::reward) return written;
    return model_->is_timed() ? Clock::time : Clock::steps;
  }

  Expr label(const Expression& use) const {
    if (writes_out_labels_ && definitions_->labels.contains(use.name))
      return definitions_->labels.at(use.name);
    if (!allows_any_name() && !model_->labels.contains(use.name) && !is_built_in_label(use.name)) {
      throw unknown_name(use, labels_in(*model_));
    }
    return make_expression({.op = Op::label, .type = Type::boolean, .name = use.name});
  }

  Expr identifier(const Expr& use) const {
    if (model_ == nullptr) return use;
    if (definitions_ != nullptr && definitions_->names.contains(use->name)) {
      Expr defined = definitions_->names.at(use->name);
      if (!defined) throw language::has_no_value(*use);
      return defined;
    }
    const auto& variables = model_->valuations.variables;
    const auto variable = std::ranges::find(variables, use->name, &Variable::name);
    if (variable != variables.end()) {
      const Type type = variable->is_boolean ? Type::boolean : Type::integer;
      return make_expression({.op = Op::variable, .type = type, .name = use->name});
    }
    if (!allows_any_name()) throw unknown_name(*use, labels_in(*model_));
    return use;
  }

  const Model* model_;
  const Definitions* definitions_;
  bool writes_out_labels_;
};

}  // namespace

Expr resolve(const Expr& tree, const Model& model) {
  return PropertyResolver(&model, false).resolve(tree);
}

Expr resolve(const Expr& tree) {
  return PropertyResolver(nullptr, false).resolve(tree);
}

Expr resolve_in_time(const Expr& tree) {
  return resolve(tree, Model{.exit_rate = {1}, .output = {OutputId()}});
}

Expr resolve_for_outputs(const Expr& tree, const Model& model) {
  return PropertyResolver(&model, model.has_parameters).resolve(tree);
}

void require_shown(const Expr& tree, const Model& model) {
  if (model.output.empty()) return;
  const auto any_output = [&](const auto& shows) {
    return std::ranges::any_of(model.alphabet.outputs.names(), shows);
  };
  for (const Expr& label : named_nodes(tree, Op::label)) {
    const std::string& name = label->name;
    if (model.labels.contains(name) || is_built_in_label(name)) continue;
    if (any_output([&](std::string_view output) { return shows_label(output, name); })) continue;
    throw unknown_name(*label, labels_in(model));
  }
  for (const Expr& variable : named_nodes(tree, Op::variable)) {
    const std::string& name = variable->name;
    if (std::ranges::contains(model.valuations.variables, name, &Variable::name)) continue;
    if (any_output([&](std::string_view output) {
          return shown_number(output, name) || shows_label(output, name);
        })) {
      continue;
    }
    throw unknown_name(*variable, {});
  }
}

}  // namespace assay

#include "assay/formats/models.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/base/files.hpp"
#include "assay/base/text.hpp"
#include "assay/formats/models/syntaxes.hpp"

namespace assay {

ModelFormat model_format(const std::string& path) {
  const std::string name = lower_case(path);
  const auto ends_in = [&](std::initializer_list<std::string_view> extensions) {
    return std::ranges::any_of(extensions,
                               [&](std::string_view extension) { return name.ends_with(extension); });
  };
  if (ends_in({".prism", ".nm", ".pm", ".sm"})) return ModelFormat::prism;
  if (ends_in({".dot", ".gv"})) return ModelFormat::dot;
  if (ends_in({".drn"})) return ModelFormat::drn;
  if (ends_in({".svg"})) return ModelFormat::svg;
  throw InputError(
      fmt::format("{}: a model's name must end in .prism, .dot or .drn, or .svg for a drawing", path));
}

Model read_model(const std::string& path, std::string_view constants) {
  const ModelFormat format = model_format(path);
  if (format == ModelFormat::svg)
    throw InputError(fmt::format("{} is a drawing, and cannot be read as a model", path));
  if (format == ModelFormat::prism)
    return parse_prism(read_text(path), parse_constants(std::string(constants)));
  if (!constants.empty()) throw InputError(fmt::format("{} has no constants for [[--const]] to set", path));
  return format == ModelFormat::dot ? parse_dot(read_text(path)) : parse_drn(read_text(path));
}

void check_model_writable(const std::string& path) {
  if (model_format(path) == ModelFormat::svg) require_graphviz();
  check_writable(path);
}

void write_model(const std::string& path, const Model& model) {
  switch (model_format(path)) {
    case ModelFormat::prism:
      return write_whole(path, prism_text(model));
    case ModelFormat::dot:
      return write_whole(path, dot_text(model));
    case ModelFormat::drn:
      return write_whole(path, drn_text(model));
    case ModelFormat::svg:
      return write_whole(path, svg_text(model));
  }
}

}  // namespace assay

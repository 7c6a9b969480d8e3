#include "assay/formats/models.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/base/files.hpp"
#include "assay/base/text.hpp"
#include "assay/formats/extensions.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/model/output.hpp"

namespace assay {

namespace {

ModelFormat written_format(const std::string& path) {
  if (lower_case(path).ends_with(".gz")) throw InputError(path + ": assay reads gzip, but does not write it");
  return model_format(path);
}

}  // namespace

std::optional<ModelFormat> format_by_name(const std::string& path) {
  if (has_extension(path, {".prism", ".nm", ".pm", ".sm"})) return ModelFormat::prism;
  if (has_extension(path, {".dot", ".gv"})) return ModelFormat::dot;
  if (has_extension(path, {".drn"})) return ModelFormat::drn;
  if (has_extension(path, {".svg"})) return ModelFormat::svg;
  if (has_extension(path, {".jani"})) {
    throw InputError(
        fmt::format("{}: JANI is not supported. Storm can export its states as .drn, which is", path));
  }
  if (has_extension(path, {".tra", ".sta", ".lab", ".srew", ".trew"})) {
    throw InputError(
        fmt::format("{}: PRISM's explicit files (.tra, .sta, .lab) are not supported. Give the .prism model, "
                    "or a .drn file",
                    path));
  }
  return std::nullopt;
}

ModelFormat model_format(const std::string& path) {
  if (const auto format = format_by_name(path)) return *format;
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
  if (written_format(path) == ModelFormat::svg) require_graphviz();
  check_writable(path);
}

std::vector<std::string> export_warnings(const std::string& path, const Model& model) {
  const ModelFormat format = model_format(path);
  std::vector<std::string> warnings;
  if (format != ModelFormat::prism && format != ModelFormat::drn) return warnings;
  for (const std::string_view label : {"init", "deadlock"}) {
    const auto shows = [&](const std::string& output) { return shows_label(output, label); };
    if (label == "deadlock" && format == ModelFormat::drn) continue;
    if (!model.labels.contains(label) && std::ranges::none_of(model.alphabet.outputs.names(), shows))
      continue;
    warnings.push_back(
        fmt::format(R"(PRISM and Storm keep the label "{0}" for their own use: in {1}, ask them for "{0}_")",
                    label, path));
  }
  return warnings;
}

void write_model(const std::string& path, const Model& model) {
  const ModelFormat format = written_format(path);
  if (model.is_timed() && (format == ModelFormat::dot || format == ModelFormat::svg))
    throw InputError(path + ": DOT has no rates; write a continuous-time model as .prism or .drn");
  switch (format) {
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

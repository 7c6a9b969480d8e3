#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/model/model.hpp"

namespace assay {

enum class ModelFormat { prism, dot, drn, svg };

/// By the path's extension, in any letter case and before any `.gz`. Throws `InputError` for a format of
/// models that is not supported.
std::optional<ModelFormat> format_by_name(const std::string& path);
/// The same, but it throws for any other extension too.
ModelFormat model_format(const std::string& path);

/// Reads PRISM, DOT or DRN. `constants` is like `a=1,b=0.5`.
Model read_model(const std::string& path, std::string_view constants = {});

/// Throws now what `write_model` would throw for any model: a bad extension or path, or no `dot` for an SVG.
void check_model_writable(const std::string& path);

/// Where other tools would take the file differently, and no spelling can prevent it.
std::vector<std::string> export_warnings(const std::string& path, const Model& model);

/// Writes the file whole or not at all, in the format of its extension.
void write_model(const std::string& path, const Model& model);

}  // namespace assay

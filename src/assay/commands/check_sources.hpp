#pragma once

#include <memory>
#include <string>
#include <vector>

#include "assay/commands/options.hpp"
#include "assay/language/property.hpp"

namespace assay {

/// Reads the properties and the model of `check`, for one set of constants after another.
class CheckSources {
 public:
  CheckSources(const CheckOptions& options, const Constants& constants);

  /// Those that cannot be read, or name what the model lacks, have a `fault`.
  std::vector<Property> properties(Constants constants);
  /// For the constants of the last `properties`. It is built again only if its own have changed.
  std::shared_ptr<const Model> model();

 private:
  void mark_unknown_names(std::vector<Property>& properties) const;

  const CheckOptions& options_;
  std::vector<Property> typed_;
  std::shared_ptr<const Source> file_;
  std::shared_ptr<const Source> program_;  ///< Null unless the model is in PRISM's language.
  std::vector<std::string> free_names_;    ///< Constants that only the typed properties speak of.
  Constants wanted_;
  Constants built_with_;
  std::shared_ptr<const Model> model_;
};

}  // namespace assay

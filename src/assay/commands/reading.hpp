#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/commands/options.hpp"
#include "assay/formats/models.hpp"
#include "assay/formats/recording.hpp"
#include "assay/language/property.hpp"

namespace assay {

/// Those of `-p`, then those of `--properties`. Takes the values that the file needs out of `constants`.
std::vector<Property> read_property_options(const PropertyOptions& options, Constants& constants);

/// `known` has the measures, and any inputs that are known beforehand. None if the caller has interrupted.
std::optional<Recording> read_records(const RecordOptions& options, const Callbacks& callbacks,
                                      const Alphabet& known);

/// A model of any format, to be played as a system. `truth` gives the values of its parameters.
Model read_played_model(const std::string& path, const Constants& constants, const std::string& truth);

}  // namespace assay

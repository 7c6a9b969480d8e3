#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/commands/options.hpp"
#include "assay/formats/models.hpp"
#include "assay/language/property.hpp"
#include "assay/model/run.hpp"

namespace assay {

/// Those of `-p`, then those of `--properties`. Takes the values that the file needs out of `constants`.
std::vector<Property> read_property_options(const PropertyOptions& options, Constants& constants);

/// Passes on each recorded run, and adds its symbols to `alphabet` just before.
void read_records(const RecordOptions& options, const Callbacks& callbacks, Alphabet& alphabet,
                  const std::function<void(const Run&)>& consume);

/// A model of any format, to be played as a system. `truth` gives the values of its parameters.
Model read_played_model(const std::string& path, const Constants& constants, const std::string& truth);

}  // namespace assay

#include "assay/commands/check_sources.hpp"

#include <algorithm>

#include "assay/base/files.hpp"
#include "assay/formats/models.hpp"
#include "assay/formats/models/notes.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/language/build.hpp"

namespace assay {
namespace {

/// A longer model lists its states, so reading it twice would take about as long as building it.
constexpr std::size_t longest_program_to_outline = 1U << 20U;

}  // namespace

CheckSources::CheckSources(const CheckOptions& options, const Constants& constants) : options_(options) {
  for (const std::string& text : options.properties.texts) typed_.push_back(parse_property(text));
  if (!options.properties.file.empty()) file_ = read_text(options.properties.file);
  if (!options.given_model && model_format(options.model) == ModelFormat::prism)
    program_ = read_text(options.model);
  for (const auto& [name, value] : constants) {
    const auto mentions = [&](const Property& property) {
      return to_text(with_constants(property.tree, {{name, value}})) != to_text(property.tree);
    };
    if (std::ranges::any_of(typed_, mentions)) free_names_.push_back(name);
  }
  if (free_names_.empty() || !program_) return;
  const std::vector<std::string> defined = defined_names(*program_);
  std::erase_if(free_names_, [&](const std::string& name) { return std::ranges::contains(defined, name); });
}

std::vector<Property> CheckSources::properties(Constants constants) {
  Constants free;
  for (const std::string& name : free_names_) free.emplace(name, constants.at(name));
  std::vector<Property> properties = typed_;
  for (Property& property : properties) property.tree = with_constants(property.tree, free);
  if (file_) properties.append_range(read_each_property(*file_, constants));
  for (const std::string& name : free_names_) constants.erase(name);
  if (!constants.empty() && !program_)
    throw InputError((options_.given_model ? "the model" : options_.model) +
                     " has no constants for [[--const]] to set");
  wanted_ = std::move(constants);
  if (!model_) mark_unknown_names(properties);
  return properties;
}

void CheckSources::mark_unknown_names(std::vector<Property>& properties) const {
  // An export's notes give its states other names than its text does.
  if (!program_ || program_->text.size() > longest_program_to_outline || !read_notes(program_).empty())
    return;
  Model outline;
  try {
    outline = outline_model(*program_, wanted_);
  } catch (const InputError&) {
    // Building it will say what is wrong.
    return;
  }
  for (Property& property : properties) {
    try {
      if (property.tree) resolve(property.tree, outline);
    } catch (const InputError& error) {
      property = {property.name, property.text, nullptr, error.what()};
    }
  }
}

std::shared_ptr<const Model> CheckSources::model() {
  if (model_ && built_with_ == wanted_) return model_;
  model_ = nullptr;
  model_ = options_.given_model ? options_.given_model
                                : std::make_shared<const Model>(program_ ? parse_prism(program_, wanted_)
                                                                         : read_model(options_.model));
  built_with_ = wanted_;
  for (const Variable& variable : model_->valuations.variables) {
    if (std::ranges::contains(free_names_, variable.name))
      throw InputError("'" + variable.name + "' is a variable of the model, so [[--const]] cannot set it");
  }
  return model_;
}

}  // namespace assay

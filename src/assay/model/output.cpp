#include "assay/model/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/base/error.hpp"
#include "assay/base/text.hpp"

namespace assay {
namespace {

/// What follows `name=` in a proposition.
std::optional<std::string_view> value_text(std::string_view part, std::string_view name) {
  const std::size_t sign = part.find('=');
  if (sign == std::string_view::npos || trimmed(part.substr(0, sign)) != name) return std::nullopt;
  return trimmed(part.substr(sign + 1));
}

std::optional<double> number_in(std::string_view text) {
  if (const auto number = to_number(text.substr(text.starts_with('+') ? 1 : 0))) return number;
  const std::string word = lower_case(text);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

}  // namespace

std::vector<std::string_view> propositions(std::string_view output) {
  std::vector<std::string_view> parts;
  for (std::size_t from = 0; from < output.size();) {
    const std::size_t to = std::min(output.find('&', from), output.size());
    if (const auto part = trimmed(output.substr(from, to - from)); !part.empty()) parts.push_back(part);
    from = to + 1;
  }
  return parts;
}

bool shows_label(std::string_view output, std::string_view label) {
  if (output.starts_with(label) && (output == label || output.substr(label.size()) == end_mark)) return true;
  return output.contains(label) && std::ranges::any_of(propositions(output), [&](std::string_view part) {
           return part == label || lower_case(value_text(part, label).value_or("")) == "true";
         });
}

std::optional<double> shown_number(std::string_view output, std::string_view name) {
  for (const std::string_view part : propositions(output)) {
    if (const auto number = value_text(part, name).and_then(number_in)) return number;
  }
  return std::nullopt;
}

std::optional<double> read_number(std::string_view output, std::string_view name) {
  std::optional<double> found;
  for (const std::string_view part : propositions(output)) {
    const auto text = value_text(part, name);
    if (!text) continue;
    std::optional<double> number = number_in(*text);
    const std::string word =
        lower_case(text->substr(text->starts_with('+') || text->starts_with('-') ? 1 : 0));
    if (word == "inf" || word == "infinity") number = text->starts_with('-') ? -HUGE_VAL : HUGE_VAL;
    if (!number || (found && found != number)) {
      throw InputError(
          fmt::format("the output `{}` must give {} one number with no unit, such as 12.5, or true or false. "
                      "Leave it out "
                      "where there is none.",
                      abridged(output), name));
    }
    found = number;
  }
  return found;
}

std::string output_text(const Model& model, StateId state) {
  if (!model.output.empty()) return model.alphabet.outputs[model.output[state]];
  std::string text;
  const auto add = [&](const std::string& part) { text += text.empty() ? part : '&' + part; };
  for (const Variable& variable : model.valuations.variables) {
    const std::int32_t value = variable.read(model.valuations.packed(state));
    const char* const truth = value != 0 ? "true" : "false";
    // `done=true` would show a label "done", which may mean something else.
    const bool is_word =
        variable.is_boolean && (model.has_parameters || !model.labels.contains(variable.name));
    add(variable.name + '=' + (is_word ? truth : std::to_string(value)));
  }
  if (!model.has_parameters) {
    for (const auto& [label, states] : model.labels) {
      if (states[state]) add(label);
    }
  }
  // A reply may not be empty, and a lone `&` joins no propositions.
  return text.empty() ? "&" : text;
}

}  // namespace assay

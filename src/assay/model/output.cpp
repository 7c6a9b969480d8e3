#include "assay/model/output.hpp"

#include <algorithm>

#include "assay/base/text.hpp"

namespace assay {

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
  return output.contains(label) && std::ranges::contains(propositions(output), label);
}

std::optional<double> shown_number(std::string_view output, std::string_view name) {
  for (const std::string_view part : propositions(output)) {
    const std::size_t sign = part.find('=');
    if (sign == std::string_view::npos || trimmed(part.substr(0, sign)) != name) continue;
    const std::string_view text = trimmed(part.substr(sign + 1));
    if (text == "true" || text == "True") return 1;
    if (text == "false" || text == "False") return 0;
    if (const auto number = to_number(text)) return number;
  }
  return std::nullopt;
}

std::string output_text(const Model& model, StateId state) {
  if (!model.output.empty()) return model.alphabet.outputs[model.output[state]];
  std::string text;
  const auto add = [&](const std::string& part) { text += text.empty() ? part : '&' + part; };
  for (const Variable& variable : model.valuations.variables) {
    const std::int32_t value = variable.read(model.valuations.packed(state));
    const char* const truth = value != 0 ? "true" : "false";
    add(variable.name + '=' + (variable.is_boolean ? truth : std::to_string(value)));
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

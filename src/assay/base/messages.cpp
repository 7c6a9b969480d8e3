#include "assay/base/messages.hpp"

#include "assay/base/text.hpp"

namespace assay {

std::string command_line_spelling(std::string_view name, std::string_view value) {
  return "--" + std::string(name) + (value.empty() ? "" : " ") + std::string(value);
}

std::string with_options_spelled(std::string_view message, const OptionSpelling& spelling) {
  constexpr std::string_view opening = "[[--";
  constexpr std::string_view closing = "]]";
  std::string result;
  while (true) {
    const std::size_t start = message.find(opening);
    std::size_t end = message.find(closing, start);
    if (end == std::string_view::npos) return result.append(message);
    while (message.substr(end + 1).starts_with(closing)) ++end;  // The value ends in a bracket.
    std::string_view value = message.substr(start + opening.size(), end - start - opening.size());
    const std::string_view name = take_until(value, ' ');
    result.append(message.substr(0, start)).append(spelling(name, value));
    message.remove_prefix(end + closing.size());
  }
}

std::string internal_error_message(const std::exception& error) {
  return "internal error: " + std::string(error.what()) +
         "\nThis is a fault in assay, not in your input. Please report it.";
}

}  // namespace assay

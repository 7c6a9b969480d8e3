#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

// Errors, warnings, notes and reasons name an option as `[[--budget]]`, or with a value as
// `[[--merge hoeffding]]`. Each front door then spells it in its own way.
namespace assay {

/// Takes an option's name without the dashes, and its value, which may be empty.
using OptionSpelling = std::function<std::string(std::string_view name, std::string_view value)>;

std::string command_line_spelling(std::string_view name, std::string_view value);

std::string with_options_spelled(std::string_view message,
                                 const OptionSpelling& spelling = command_line_spelling);

/// What to tell the user of an `InternalError`, or of any other exception that no input should cause.
std::string internal_error_message(const std::exception& error);

}  // namespace assay

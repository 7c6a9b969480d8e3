#include "assay/base/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <string_view>

namespace assay {
namespace {

/// Generated models have lines of megabytes; quote only the part round the caret.
constexpr std::size_t quoted_margin = 80;

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

std::string locate(const Location& where, const std::string& message) {
  if (!where.source) return message;
  const std::string_view text = where.source->text;
  std::string_view before = text.substr(0, where.offset);
  std::string_view after = text.substr(before.size());
  const auto line = 1 + std::ranges::count(before, '\n');
  before = before.substr(before.rfind('\n') + 1);
  after = after.substr(0, after.find_first_of("\r\n"));
  const auto column = 1 + before.size() - std::ranges::count_if(before, continues_character);

  if (before.size() > quoted_margin) before = before.substr(before.size() - quoted_margin);
  while (!before.empty() && continues_character(before.front())) before.remove_prefix(1);
  std::size_t kept = std::min(after.size(), quoted_margin);
  while (kept < after.size() && continues_character(after[kept])) ++kept;

  std::string indent;
  for (const char byte : before) {
    if (!continues_character(byte)) indent += byte == '\t' ? '\t' : ' ';
  }
  return fmt::format("{}:{}:{}: {}\n  {}{}\n  {}^", where.source->name, line, column, message, before,
                     after.substr(0, kept), indent);
}

}  // namespace

InputError::InputError(const Location& where, const std::string& message)
    : std::runtime_error(locate(where, message)) {}

InternalError::InternalError(const char* broken_invariant, std::source_location where)
    : std::logic_error(fmt::format("`{}` does not hold at {}:{}", broken_invariant,
                                   std::filesystem::path(where.file_name()).filename().string(),
                                   where.line())) {}

}  // namespace assay

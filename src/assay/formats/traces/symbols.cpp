#include "assay/formats/traces/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <map>

#include "assay/base/error.hpp"
#include "assay/base/text.hpp"

namespace assay {
namespace {

/// With more symbols than this, nobody typed them.
constexpr std::size_t most_compared_symbols = 10'000;

/// The same for symbols that differ in letter case, in the width of their letters, in a final `.` or `.0`, or
/// in whether an accent is a character of its own.
std::u32string outline(const std::string& symbol) {
  constexpr char32_t accented = 0xC0;
  std::u32string points;
  for (char32_t point : boost::locale::conv::utf_to_utf<char32_t>(symbol)) {
    if (point >= U'！' && point <= U'～') point -= U'！' - U'!';
    if (point >= U'A' && point <= U'Z') point += U'a' - U'A';
    if (point >= 0x300 && point < 0x370 && !points.empty()) points.pop_back();
    points += point >= accented && point < 0x370 ? accented : point;
  }
  if (points.ends_with(U".0")) points.pop_back();
  if (points.ends_with(U'.')) points.pop_back();
  return points;
}

std::string find_look_alikes(const std::vector<std::string>& symbols) {
  if (symbols.size() > most_compared_symbols) return {};
  std::map<std::u32string, std::string_view> by_outline;
  for (const std::string& symbol : symbols) {
    const auto [twin, is_new] = by_outline.emplace(outline(symbol), symbol);
    if (!is_new) return fmt::format("'{}' and '{}'", abridged(twin->second), abridged(symbol));
  }
  return {};
}

}  // namespace

void CellSymbols::require_text(std::string_view cell) const {
  if (cell.empty()) throw InputError("a symbol is missing: there is an empty cell inside the run");
  if (!options_.is_log && !options_.literal && (!is_utf8(cell) || cell.contains('\0'))) {
    throw InputError(fmt::format("'{}' is not UTF-8 text; save the file as UTF-8", abridged(cell)));
  }
}

InputId CellSymbols::add_input(std::string_view cell) {
  require_text(cell);
  return inputs_.emplace(cell, alphabet_.inputs.intern(cell)).first->second;
}

const CellSymbols::KnownOutput& CellSymbols::add_output(std::string_view cell) {
  require_text(cell);
  const OutputId id = cell == options_.disabled_output ? disabled_output : alphabet_.outputs.intern(cell);
  return *outputs_.emplace(cell, id).first;
}

void CellSymbols::require_no_output(std::string_view input) const {
  if (outputs_.contains(input) && !inputs_.contains(input)) {
    throw InputError(
        fmt::format("the output '{}' stands where an input belongs: is a symbol missing?", abridged(input)));
  }
}

bool CellSymbols::is_cut_short(std::string_view cell) const {
  const auto continues = [&](const auto& known) { return known.first.starts_with(cell); };
  return !outputs_.contains(cell) && std::ranges::any_of(outputs_, continues);
}

void CellSymbols::warn_of_look_alikes(const std::string& source) const {
  std::string twins = find_look_alikes(alphabet_.inputs.names());
  if (twins.empty()) twins = find_look_alikes(alphabet_.outputs.names());
  if (!twins.empty())
    options_.warn(fmt::format("{}: {} look alike, but count as different symbols", source, twins));
}

}  // namespace assay

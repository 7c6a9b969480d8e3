#include "assay/formats/traces/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <map>

#include "assay/base/text.hpp"
#include "assay/formats/traces/csv.hpp"

namespace assay {
namespace {

/// With more symbols than this, nobody typed them.
constexpr std::size_t most_compared_symbols = 10'000;

/// The same for symbols that differ in letter case, in the width of their letters, in a final full stop, or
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

std::string_view CellSymbols::symbol(std::string_view cell) const {
  if (cell.empty()) throw InputError("a symbol is missing: there is an empty cell inside the run");
  if (!options_.is_log && !options_.literal && (!is_utf8(cell) || cell.contains('\0'))) {
    throw InputError(fmt::format("'{}' is not UTF-8 text; save the file as UTF-8", abridged(cell)));
  }
  return unguarded(cell);
}

InputId CellSymbols::add_input(std::string_view cell) {
  return inputs_.emplace(cell, alphabet_.inputs.intern(symbol(cell))).first->second;
}

const CellSymbols::KnownOutput& CellSymbols::add_output(std::string_view cell) {
  const std::string_view name = symbol(cell);
  const OutputId id = name == options_.disabled_output ? disabled_output : alphabet_.outputs.intern(name);
  return *outputs_.emplace(cell, id).first;
}

OutputId CellSymbols::initial_output(std::string_view cell) {
  const OutputId id = output(cell);
  if (id == disabled_output) throw InputError("a run cannot start with a refusal");
  return id;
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

bool CellSymbols::are_all_new(CellSpan cells) const {
  return std::ranges::none_of(cells,
                              [&](auto cell) { return inputs_.contains(cell) || outputs_.contains(cell); });
}

std::string CellSymbols::look_alikes() const {
  const std::string inputs = find_look_alikes(alphabet_.inputs.names());
  return inputs.empty() ? find_look_alikes(alphabet_.outputs.names()) : inputs;
}

}  // namespace assay

#include "assay/formats/models/notes.hpp"

#include <fmt/format.h>

#include <charconv>

#include "assay/base/text.hpp"

namespace assay {
namespace {

constexpr std::string_view prefix = "// assay: ";
constexpr std::size_t notes_version = 1;

/// Percent-encoding; a lone `%` is the empty word.
std::string encoded(std::string_view word) {
  std::string text;
  for (const char byte : word) {
    const bool is_plain = byte > ' ' && byte < '\x7F' && !std::string_view("%\">\\").contains(byte);
    text += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  // AALpy takes any line with these for a node or an edge, comment or not.
  return word.empty() ? "%" : replaced(replaced(text, "label", "%6Cabel"), "__start0", "_%5Fstart0");
}

std::string decoded(std::string_view text, const Note& note) {
  std::string word(take_until(text, '%'));
  while (!text.empty()) {
    const std::string_view part = take_until(text, '%');
    const std::string_view digits = part.substr(0, 2);
    unsigned char byte = 0;
    if (digits.size() < 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
      note.fail("a % must have two hexadecimal digits");
    }
    word.append(1, static_cast<char>(byte)).append(part.substr(2));
  }
  return word;
}

}  // namespace

void Note::fail(std::string_view message) const {
  throw InputError(where,
                   fmt::format("{}; delete the '// assay:' lines to read the file without them", message));
}

const std::string& Note::word(std::size_t place) const {
  if (place >= words.size()) fail("this note is too short");
  return words[place];
}

std::size_t Note::count(std::size_t place) const {
  const auto value = to_count(word(place));
  if (!value) fail(fmt::format("'{}' is not a whole number", abridged(word(place))));
  return *value;
}

double Note::number(std::size_t place) const {
  const auto value = to_number(word(place));
  if (!value) fail(fmt::format("'{}' is not a number", abridged(word(place))));
  return *value;
}

void append_note(std::string& text, std::string_view kind, const std::vector<std::string>& words) {
  text.append(prefix).append(kind);
  for (const std::string& word : words) text.append(" ").append(encoded(word));
  text += '\n';
}

void append_version_note(std::string& text) {
  append_note(text, "version", {std::to_string(notes_version)});
}

std::vector<Note> read_notes(const std::shared_ptr<const Source>& source) {
  std::vector<Note> notes;
  for (std::string_view text = source->text; !text.empty();) {
    std::string_view line = trimmed(take_until(text, '\n'));
    if (!line.starts_with(prefix)) continue;
    Note note{.where = {source, static_cast<std::uint32_t>(line.data() - source->text.data())}};
    line.remove_prefix(prefix.size());
    note.kind = take_until(line, ' ');
    if (notes.empty() && note.kind != "version") continue;
    while (!line.empty()) {
      if (const auto word = take_until(line, ' '); !word.empty()) note.words.push_back(decoded(word, note));
    }
    if (note.kind == "version" && note.count(0) != notes_version) {
      note.fail(fmt::format("this release of assay reads version {} of these notes", notes_version));
    }
    notes.push_back(std::move(note));
  }
  return notes;
}

}  // namespace assay

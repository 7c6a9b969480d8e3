#include "assay/formats/models/dot_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <charconv>
#include <optional>
#include <utility>

#include "assay/base/stopping.hpp"
#include "assay/base/text.hpp"

// The grammar is that of graphviz.org/doc/info/lang.html. Boost's reader takes 15 times as long, keeps no
// positions, and knows only ASCII names.

namespace assay {
namespace {

constexpr std::size_t deepest_subgraph = 100;
/// `{a b} -> {c d}` makes many edges from few bytes.
constexpr std::size_t most_edges_beyond_bytes = 1'000'000;

constexpr bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

constexpr bool is_name_byte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || is_digit(byte) || byte == '_' ||
         static_cast<unsigned char>(byte) >= 0x80;
}

/// What `&name;` stands for.
std::optional<std::string> entity_text(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> named[] = {
      {"amp", "&"}, {"lt", "<"}, {"gt", ">"}, {"quot", "\""}, {"apos", "'"}, {"nbsp", " "}};
  for (const auto& [known, text] : named) {
    if (name == known) return std::string(text);
  }
  if (!name.starts_with('#')) return std::nullopt;
  const bool is_hexadecimal = name.starts_with("#x") || name.starts_with("#X");
  name.remove_prefix(is_hexadecimal ? 2 : 1);
  std::uint32_t point = 0;
  if (std::from_chars(name.begin(), name.end(), point, is_hexadecimal ? 16 : 10).ptr != name.end() ||
      point == 0) {
    return std::nullopt;
  }
  return boost::locale::conv::utf_to_utf<char>(std::u32string(1, point));
}

class DotTokens {
 public:
  DotTokens(const std::shared_ptr<const Source>& source, std::deque<std::string>& decoded)
      : source_(source), text_(source->text), decoded_(decoded) {
    skip_space();
  }

  std::uint32_t offset() const { return static_cast<std::uint32_t>(at_); }
  bool at_end() const { return at_ == text_.size(); }
  bool at(std::string_view sign) const { return text_.substr(at_).starts_with(sign); }

  bool accept(std::string_view sign) {
    if (!at(sign)) return false;
    at_ += sign.size();
    skip_space();
    return true;
  }

  void expect(std::string_view sign) {
    if (!accept(sign)) fail(fmt::format("expected `{}`", sign));
  }

  /// Keywords are in any letter case.
  bool accept_keyword(std::string_view word) {
    for (std::size_t place = 0; place < word.size(); ++place) {
      if ((peek(place) | ' ') != word[place]) return false;
    }
    return !is_name_byte(peek(word.size())) && accept(text_.substr(at_, word.size()));
  }

  std::string_view name() {
    if (at("<")) return html();
    if (!at("\"")) return bare_name();
    const std::string_view first = quoted();
    if (!at("+")) return first;
    std::string whole(first);
    while (accept("+")) whole += quoted();
    return decoded_.emplace_back(std::move(whole));
  }

  [[noreturn]] void fail(std::string_view fault) const {
    throw InputError({source_, offset()}, fmt::format("not a directed graph in DOT: {}", fault));
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  void skip_space() {
    while (true) {
      const char byte = peek();
      if (byte == ' ' || (byte >= '\t' && byte <= '\r')) {
        ++at_;
      } else if (byte == '#' || (byte == '/' && peek(1) == '/')) {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (byte == '/' && peek(1) == '*') {
        const std::size_t end = text_.find("*/", at_ + 2);
        if (end == std::string_view::npos) fail("this comment never closes");
        at_ = end + 2;
      } else {
        return;
      }
    }
  }

  std::string_view take(std::size_t length) {
    const std::string_view token = text_.substr(at_, length);
    at_ += length;
    skip_space();
    return token;
  }

  /// Beyond the grammar, a number may have an exponent: AALpy writes a chain's `1e-05` without quotes.
  std::string_view bare_name() {
    std::size_t length = peek() == '-' && (is_digit(peek(1)) || peek(1) == '.') ? 1 : 0;
    const bool is_number = is_digit(peek(length)) || peek(length) == '.';
    const auto continues_number = [&] {
      const bool is_sign = peek(length) == '-' || peek(length) == '+';
      return peek(length) == '.' ||
             (is_sign && (peek(length - 1) | ' ') == 'e' && is_digit(peek(length + 1)));
    };
    while (is_name_byte(peek(length)) || (is_number && continues_number())) ++length;
    if (length == 0) fail(at_end() ? "the file ends before the graph does" : "expected a name");
    return take(length);
  }

  std::string_view quoted() {
    if (!at("\"")) fail("expected a text in quotes");
    std::size_t end = at_ + 1;
    bool has_escapes = false;
    for (; end < text_.size() && text_[end] != '"'; ++end) {
      if (text_[end] != '\\') continue;
      has_escapes = true;
      ++end;
    }
    if (end >= text_.size()) fail("this quote never closes");
    const std::string_view token = take(end + 1 - at_);
    const std::string_view inside = token.substr(1, token.size() - 2);
    if (!has_escapes) return inside;
    return decoded_.emplace_back(
        replaced(replaced(replaced(inside, "\\\r\n", ""), "\\\n", ""), "\\\"", "\""));
  }

  std::string_view html() {
    std::string shown;
    std::size_t end = at_ + 1;
    const auto take_through = [&](char last) {
      const std::size_t found = text_.find(last, end);
      if (found == std::string_view::npos) fail("this HTML label never closes");
      const std::size_t first = std::exchange(end, found + 1) + 1;
      return text_.substr(first, found - first);
    };
    while (end == text_.size() || text_[end] != '>') {
      if (end == text_.size()) fail("this HTML label never closes");
      if (text_[end] == '<') {
        const std::string tag = lower_case(take_through('>'));
        if (tag.starts_with("br") || tag.starts_with("/tr")) shown += '\n';
      } else if (text_[end] == '&') {
        const std::string_view name = take_through(';');
        const auto text = entity_text(name);
        if (!text) fail(fmt::format("write the character itself in place of &{};", abridged(name, 20)));
        shown += *text;
      } else if (const char byte = text_[end++]; byte != '\n' && byte != '\r' && byte != '\t') {
        shown += byte;
      }
    }
    take(end + 1 - at_);
    shown.erase(shown.find_last_not_of(" \n") + 1).erase(0, shown.find_first_not_of(" \n"));
    return decoded_.emplace_back(std::move(shown));
  }

  std::shared_ptr<const Source> source_;
  std::string_view text_;
  std::deque<std::string>& decoded_;
  std::size_t at_ = 0;
};

class DotParser {
 public:
  explicit DotParser(const std::shared_ptr<const Source>& source)
      : tokens_(source, graph_.decoded), edges_left_(source->text.size() + most_edges_beyond_bytes) {}

  DotGraph parse() && {
    tokens_.accept_keyword("strict");
    if (!tokens_.accept_keyword("digraph")) tokens_.fail("expected `digraph`");
    if (!tokens_.at("{")) tokens_.name();
    block({}, 0);
    tokens_.accept(";");
    if (!tokens_.at_end()) tokens_.fail("a file holds one graph, and this follows its end");
    return std::move(graph_);
  }

 private:
  struct Attributes {
    std::optional<std::string_view> label;
    std::optional<std::string_view> shape;
  };
  /// What `node [...]` and `edge [...]` give to those that follow them in a block.
  struct Defaults {
    Attributes node;
    Attributes edge;
  };

  void block(Defaults defaults, std::size_t depth) {
    if (depth > deepest_subgraph)
      tokens_.fail(fmt::format("subgraphs are nested more than {} deep", deepest_subgraph));
    tokens_.expect("{");
    while (!tokens_.accept("}")) {
      poll_.after();
      if (tokens_.accept_keyword("node")) {
        defaults.node = attributes(defaults.node);
      } else if (tokens_.accept_keyword("edge")) {
        defaults.edge = attributes(defaults.edge);
      } else if (tokens_.accept_keyword("graph")) {
        attributes({});
      } else if (!tokens_.accept(";")) {
        statement(defaults, depth);
      }
      if (depth == 0) named_.clear();
    }
  }

  Attributes attributes(Attributes found) {
    while (tokens_.accept("[")) {
      while (!tokens_.accept("]")) {
        const std::string_view key = tokens_.name();
        const std::string_view value = tokens_.accept("=") ? tokens_.name() : "true";
        if (key == "label") found.label = value;
        if (key == "shape") found.shape = value;
        if (!tokens_.accept(",")) tokens_.accept(";");
      }
    }
    return found;
  }

  void statement(const Defaults& defaults, std::size_t depth) {
    const std::uint32_t offset = tokens_.offset();
    // Where the nodes between the arrows start in `named_`, and where the last end.
    const std::size_t first = cuts_.size();
    cuts_.push_back(named_.size());
    bool is_subgraph = false;
    do {
      is_subgraph = subgraph(defaults, depth);
      if (!is_subgraph && !nodes(defaults.node, offset)) break;
      cuts_.push_back(named_.size());
    } while (tokens_.accept("->"));
    if (cuts_.size() > first + 2) {
      const std::string_view label = attributes(defaults.edge).label.value_or("");
      for (std::size_t cut = first; cut + 2 < cuts_.size(); ++cut) connect(cut, offset, label);
    } else if (const Attributes own = attributes({}); !is_subgraph) {
      for (std::size_t at = cuts_[first]; at < named_.size(); ++at) set(graph_.nodes[named_[at]], own);
    }
    cuts_.resize(first);
  }

  bool subgraph(const Defaults& defaults, std::size_t depth) {
    if (tokens_.accept_keyword("subgraph")) {
      if (!tokens_.at("{")) tokens_.name();
    } else if (!tokens_.at("{")) {
      return false;
    }
    const auto first = std::ssize(named_);
    block(defaults, depth + 1);
    std::sort(named_.begin() + first, named_.end());
    named_.erase(std::unique(named_.begin() + first, named_.end()), named_.end());
    return true;
  }

  /// False if the name turns out to be that of the graph's attribute, as in `rankdir=LR`.
  bool nodes(const Attributes& defaults, std::uint32_t offset) {
    do {
      const bool starts_statement = tokens_.offset() == offset;
      const std::string_view name = tokens_.name();
      if (starts_statement && tokens_.accept("=")) {
        tokens_.name();
        return false;
      }
      const auto [entry, is_new] =
          numbers_.try_emplace(name, static_cast<std::uint32_t>(graph_.nodes.size()));
      if (is_new) set(graph_.nodes.emplace_back(DotNode{.name = name, .offset = offset}), defaults);
      named_.push_back(entry->second);
      while (tokens_.accept(":")) tokens_.name();  // A port.
    } while (tokens_.accept(","));
    return true;
  }

  static void set(DotNode& node, const Attributes& attributes) {
    node.label = attributes.label.value_or(node.label);
    node.shape = attributes.shape.value_or(node.shape);
  }

  void connect(std::size_t cut, std::uint32_t offset, std::string_view label) {
    const std::size_t count = (cuts_[cut + 1] - cuts_[cut]) * (cuts_[cut + 2] - cuts_[cut + 1]);
    if (count > edges_left_) tokens_.fail("too many edges join whole subgraphs; write them one by one");
    edges_left_ -= count;
    for (std::size_t from = cuts_[cut]; from < cuts_[cut + 1]; ++from) {
      for (std::size_t to = cuts_[cut + 1]; to < cuts_[cut + 2]; ++to)
        graph_.nodes[named_[from]].edges.push_back({named_[to], offset, label});
    }
  }

  DotGraph graph_;
  DotTokens tokens_;
  std::size_t edges_left_;
  boost::unordered_flat_map<std::string_view, std::uint32_t> numbers_;
  std::vector<std::uint32_t> named_;  ///< The nodes of the outermost statement so far.
  std::vector<std::size_t> cuts_;
  StopPoll poll_;
};

}  // namespace

DotGraph read_dot_graph(const std::shared_ptr<const Source>& source) {
  return DotParser(source).parse();
}

}  // namespace assay

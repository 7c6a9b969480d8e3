#include "assay/language/syntax/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "assay/base/files.hpp"
#include "assay/language/expression.hpp"

namespace assay::language {
namespace {

constexpr std::size_t max_source_bytes = std::size_t{1} << 28U;
constexpr std::size_t longest_quoted_token = 40;
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view short_symbols = "!&|:;,()[]{}=<>+-*/^'?";
constexpr auto long_symbols = std::to_array<std::string_view>({"<=>", "=>", "->", "..", "!=", "<=", ">="});
constexpr auto reserved_words = std::to_array<std::string_view>(
    {"bool", "const", "double", "endinit", "endmodule", "endrewards", "endsystem", "false", "formula",
     "global", "init", "int", "label", "module", "rewards", "true"});

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool starts_word(char letter) {
  return letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

class Scanner {
 public:
  explicit Scanner(std::shared_ptr<const Source> source) : source_(std::move(source)), text_(source_->text) {
    if (text_.starts_with(byte_order_mark)) at_ = byte_order_mark.size();
  }

  Token next() {
    const std::size_t last_end = at_;
    while (skip_blank()) {
    }
    // An error at the end then points just after the last token, not at an empty line.
    if (at_ == text_.size()) return {Token::Kind::end, text_.substr(last_end, 0)};
    const std::size_t start = at_;
    const Token::Kind kind = scan();
    return {kind, text_.substr(start, at_ - start)};
  }

 private:
  char letter(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool looking_at(std::string_view text) const { return text_.substr(at_).starts_with(text); }

  [[noreturn]] void fail(const std::string& message) const {
    throw InputError({source_, static_cast<std::uint32_t>(at_)}, message);
  }

  bool skip_blank() {
    if (letter() == ' ' || (letter() >= '\t' && letter() <= '\r')) {
      ++at_;
    } else if (looking_at(no_break_space)) {
      at_ += no_break_space.size();
    } else if (looking_at("//")) {
      at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    } else if (looking_at("/*")) {
      const std::size_t end = text_.find("*/", at_ + 2);
      if (end == std::string_view::npos) fail("this comment is never closed");
      at_ = end + 2;
    } else {
      return false;
    }
    return true;
  }

  Token::Kind scan() {
    if (starts_word(letter())) {
      while (starts_word(letter()) || is_digit(letter())) ++at_;
      return Token::Kind::word;
    }
    if (is_digit(letter()) || (letter() == '.' && is_digit(letter(1)))) return number();
    return letter() == '"' ? quoted() : symbol();
  }

  void skip_digits(std::size_t prefix) {
    at_ += prefix;
    while (is_digit(letter())) ++at_;
  }

  Token::Kind number() {
    skip_digits(0);
    if (letter() == '.' && letter(1) != '.') skip_digits(1);
    const std::size_t prefix = letter(1) == '+' || letter(1) == '-' ? 2 : 1;
    if ((letter() == 'e' || letter() == 'E') && is_digit(letter(prefix))) skip_digits(prefix);
    return Token::Kind::number;
  }

  Token::Kind quoted() {
    std::size_t length = 1;
    while (letter(length) != '"') {
      if (at_ + length >= text_.size() || letter(length) == '\n') fail("this quotation mark is never closed");
      length += letter(length) == '\\' ? 2 : 1;
    }
    at_ += length + 1;
    return Token::Kind::quoted;
  }

  Token::Kind symbol() {
    const auto* found = std::ranges::find_if(long_symbols, [&](auto symbol) { return looking_at(symbol); });
    if (found != long_symbols.end()) {
      at_ += found->size();
    } else if (short_symbols.contains(letter())) {
      ++at_;
    } else if (looking_at("“") || looking_at("”") || looking_at("’")) {
      fail("this is a typographic quotation mark; type a plain one");
    } else if (looking_at("%")) {
      fail("write a share as a number, such as 0.05 for 5%, and a remainder as mod(a, b)");
    } else if (looking_at("≤") || looking_at("≥") || looking_at("≠")) {
      fail("write this comparison as <=, >= or !=");
    } else {
      fail("this character is not part of the PRISM language");
    }
    return Token::Kind::symbol;
  }

  std::shared_ptr<const Source> source_;
  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

Tokens::Tokens(Source source) : source_(std::make_shared<const Source>(std::move(source))) {
  if (source_->text.size() > max_source_bytes) {
    throw InputError(fmt::format("{} is larger than {} MiB", source_->name, max_source_bytes >> 20U));
  }
  Scanner scanner(source_);
  do {
    tokens_.push_back(scanner.next());
  } while (tokens_.back().kind != Token::Kind::end);
}

const Token& Tokens::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

Location Tokens::here() const {
  return {source_, static_cast<std::uint32_t>(peek().text.data() - source_->text.data())};
}

std::string Tokens::text_since(const Location& start) const {
  const std::string_view last = tokens_[next_ - 1].text;
  return {source_->text.data() + start.offset, last.data() + last.size()};
}

const Token& Tokens::take() {
  const Token& token = peek();
  if (token.kind != Token::Kind::end) ++next_;
  return token;
}

bool Tokens::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("'{}'", text));
}

Name Tokens::name(std::string_view what) {
  if (!at(Token::Kind::word) || std::ranges::contains(reserved_words, peek().text)) expected(what);
  Location where = here();
  return {std::string(take().text), std::move(where)};
}

Name Tokens::quoted(std::string_view what) {
  if (!at(Token::Kind::quoted)) expected(fmt::format("{} in double quotes", what));
  Name name{.where = here()};
  const std::string_view text = take().text;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] == '\\' && (text[at + 1] == '"' || text[at + 1] == '\\')) ++at;
    name.text += text[at];
  }
  return name;
}

void Tokens::expected(std::string_view what) const {
  if (at(Token::Kind::end)) fail(fmt::format("expected {}, but the text ends here", what));
  if (peek().text.size() > longest_quoted_token) fail(fmt::format("expected {}", what));
  fail(fmt::format("expected {}, but found '{}'", what, peek().text));
}

void Tokens::fail(const std::string& message) const {
  throw InputError(here(), message);
}

NestingGuard::NestingGuard(std::size_t& depth, const Location& where) : depth_(depth) {
  if (depth_ >= max_nesting) throw nested_too_deeply(where);
  ++depth_;
}

}  // namespace assay::language

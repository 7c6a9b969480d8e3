#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "assay/base/error.hpp"
#include "assay/base/text.hpp"
#include "assay/model/alphabet.hpp"

namespace assay {

/// A value and the way to it, so that a fault can say where it is.
class JsonField {
 public:
  JsonField(const nlohmann::json& value, std::string path) : value_(value), path_(std::move(path)) {}

  [[noreturn]] void fail(std::string_view message) const {
    throw InputError(fmt::format("{}: {}", path_, message));
  }

  bool has(std::string_view key) const { return value_.contains(key); }
  bool is_null() const { return value_.is_null(); }
  bool is(std::string_view text) const { return value_.is_string() && this->text() == text; }

  JsonField operator[](std::string_view key) const {
    if (!has(key)) fail(fmt::format("\"{}\" is missing", key));
    return {value_.at(key), fmt::format("{}/{}", path_, abridged(key))};
  }

  std::vector<JsonField> items() const {
    if (!value_.is_array()) fail("expected a list");
    std::vector<JsonField> fields;
    fields.reserve(value_.size());
    for (const nlohmann::json& item : value_)
      fields.emplace_back(item, fmt::format("{}/{}", path_, fields.size()));
    return fields;
  }

  std::vector<std::string> keys() const {
    if (!value_.is_object()) fail("expected an object");
    std::vector<std::string> names;
    for (auto member = value_.begin(); member != value_.end(); ++member) names.push_back(member.key());
    return names;
  }

  const std::string& text() const {
    if (!value_.is_string()) fail("expected text");
    return value_.get_ref<const std::string&>();
  }

  bool truth() const {
    if (!value_.is_boolean()) fail("expected true or false");
    return value_.get<bool>();
  }

  double number() const {
    if (!value_.is_number()) fail("expected a number");
    return value_.get<double>();
  }

  double chance() const {
    if (number() < 0 || number() > 1) fail("expected a number from 0 to 1");
    return number();
  }

  std::uint64_t count(std::uint64_t most = UINT32_MAX) const {
    if (!value_.is_number_unsigned() || value_.get<std::uint64_t>() > most) {
      fail(fmt::format("expected a whole number from 0 to {}", most));
    }
    return value_.get<std::uint64_t>();
  }

  std::size_t index(std::size_t size) const {
    if (count() >= size) fail(fmt::format("there is no number {} among the {}", count(), size));
    return count();
  }

  template <class SymbolId>
  SymbolId find(const Symbols<SymbolId>& symbols, std::string_view name) const {
    const SymbolId id = symbols.find(name);
    if (!id.exists()) {
      fail(fmt::format("'{}' is not among the {}", abridged(name),
                       std::is_same_v<SymbolId, InputId> ? "inputs" : "outputs"));
    }
    return id;
  }

 private:
  const nlohmann::json& value_;
  std::string path_;
};

inline nlohmann::json parse_json(const std::shared_ptr<const Source>& source) {
  try {
    return nlohmann::json::parse(source->text);
  } catch (const nlohmann::json::parse_error& error) {
    const std::string_view message = error.what();
    throw InputError({source, static_cast<std::uint32_t>(std::max<std::size_t>(error.byte, 1) - 1)},
                     "not JSON: " + abridged(message.substr(message.find(": ") + 2), 160));
  } catch (const nlohmann::json::out_of_range&) {
    throw InputError(source->name + ": a number is too large");
  }
}

}  // namespace assay

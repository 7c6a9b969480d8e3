#include "assay/check/reward_rules.hpp"

#include <fmt/format.h>

#include <limits>

#include "assay/base/error.hpp"
#include "assay/base/text.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

bool is_enclosed(std::string_view text, char open, char close) {
  return text.size() > 2 && text.front() == open && text.back() == close;
}

}  // namespace

RewardRules::RewardRules(std::vector<std::string> texts) : texts_(std::move(texts)) {
  for (const std::string& text : texts_) rules_.push_back(parse(text));
}

RewardRules::Rule RewardRules::parse(const std::string& text) {
  const std::size_t sign = text.rfind('=');
  const bool has_sign = sign != std::string::npos;
  const std::string_view name = trimmed(std::string_view(text).substr(0, sign));
  const auto amount = to_number(has_sign ? trimmed(std::string_view(text).substr(sign + 1)) : name);
  if (name.empty() || (has_sign && !amount)) {
    throw InputError(
        fmt::format("[[--reward {}]]: expected LABEL=AMOUNT, [INPUT]=AMOUNT, VARIABLE or AMOUNT", text));
  }
  if (amount && *amount < 0) {
    throw InputError(fmt::format("[[--reward {}]]: a reward must be finite and not negative", text));
  }
  if (!has_sign && amount) return {Kind::step, {}, *amount};
  const bool is_input = is_enclosed(name, '[', ']');
  if (is_input || is_enclosed(name, '"', '"')) {
    const std::string inner(name.substr(1, name.size() - 2));
    return {is_input ? Kind::input : Kind::label, inner, amount.value_or(1)};
  }
  return {has_sign ? Kind::label : Kind::variable, std::string(name), amount.value_or(1)};
}

std::vector<std::string> RewardRules::names() const {
  std::vector<std::string> names;
  for (const Rule& rule : rules_) {
    if (rule.kind == Kind::label || rule.kind == Kind::variable) names.push_back(rule.name);
  }
  return names;
}

std::vector<std::string> RewardRules::inputs() const {
  std::vector<std::string> inputs;
  for (const Rule& rule : rules_) {
    if (rule.kind == Kind::input) inputs.push_back(rule.name);
  }
  return inputs;
}

double RewardRules::of_output(std::string_view output) const {
  double total = 0;
  for (const Rule& rule : rules_) {
    if (rule.kind == Kind::input) continue;
    const auto number = rule.kind == Kind::variable ? read_number(output, rule.name) : std::nullopt;
    if (number && (*number < 0 || std::isinf(*number))) {
      throw InputError(
          fmt::format("the reward {0} is negative or infinite in the output \"{1}\". A measurement may be "
                      "negative: [[--measure {0}]].",
                      rule.name, output));
    }
    total += number.value_or(rule.kind == Kind::step || shows_label(output, rule.name) ? rule.amount : 0);
  }
  return total;
}

double RewardRules::of_input(std::string_view input) const {
  double total = 0;
  for (const Rule& rule : rules_) {
    if (rule.kind == Kind::input && rule.name == input) total += rule.amount;
  }
  return total;
}

double RewardRules::most_per_step(std::span<const Measure> measures) const {
  double total = 0;
  for (const Rule& rule : rules_) {
    if (rule.kind == Kind::variable && find_measure(measures, rule.name)) continue;
    total += rule.kind == Kind::variable ? std::numeric_limits<double>::infinity() : rule.amount;
  }
  return total;
}

std::vector<std::size_t> RewardRules::among(std::span<const Measure> measures) const {
  std::vector<std::size_t> places;
  for (const Rule& rule : rules_) {
    const auto place = rule.kind == Kind::variable ? find_measure(measures, rule.name) : std::nullopt;
    if (place) places.push_back(*place);
  }
  return places;
}

}  // namespace assay

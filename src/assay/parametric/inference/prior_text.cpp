#include "assay/parametric/inference/prior_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/language/syntax/tokens.hpp"

namespace assay {
namespace {

/// Outside these, draws fall on the very edge of the range, or densities lose all their digits.
constexpr double least_concentration = 0.1;
constexpr double most_concentration = 1e9;

using language::Token;
using language::Tokens;

constexpr std::string_view prior_forms =
    "a range such as a=0.2..0.8, or a=beta(2,8), a=gamma(2,0.5) or a,b=dirichlet(5,1,2)";

double read_signed_number(Tokens& tokens) {
  const bool is_negative = !tokens.accept("+") && tokens.accept("-");
  const auto number = tokens.at(Token::Kind::number) ? to_number(tokens.peek().text) : std::nullopt;
  if (!number) tokens.expected(prior_forms);
  tokens.take();
  return is_negative ? -*number : *number;
}

std::vector<std::uint32_t> read_subjects(Tokens& tokens, std::span<const std::string> parameters,
                                         std::vector<bool>& is_stated) {
  std::vector<std::uint32_t> subjects;
  do {
    const auto [name, where] = tokens.name(prior_forms);
    const std::size_t index = std::ranges::find(parameters, name) - parameters.begin();
    if (index == parameters.size()) {
      throw InputError(where, fmt::format("`{}` is not a parameter; the model has {}", abridged(name),
                                          joined(parameters, ", ")));
    }
    if (is_stated[index]) throw InputError(where, fmt::format("`{}` has a prior already", name));
    is_stated[index] = true;
    subjects.push_back(index);
  } while (tokens.accept(","));
  if (!tokens.accept("=")) tokens.expected(prior_forms);
  return subjects;
}

void read_family(Tokens& tokens, const std::vector<std::uint32_t>& subjects, StatedPrior& prior) {
  const Location where = tokens.here();
  const bool is_named = tokens.at("(", 1);
  const std::string family = is_named ? lower_case(tokens.take().text) : "uniform";
  if (is_named) tokens.take();
  std::vector<double> numbers{read_signed_number(tokens)};
  while (tokens.accept(is_named ? "," : "..")) numbers.push_back(read_signed_number(tokens));
  if (is_named) tokens.expect(")");

  const auto add_dirichlet = [&](const std::vector<std::uint32_t>& shares) {
    if (std::ranges::min(numbers) < least_concentration || std::ranges::max(numbers) > most_concentration) {
      throw InputError(where, fmt::format("the numbers must lie between {} and {:g}", least_concentration,
                                          most_concentration));
    }
    prior.simplices.push_back({shares});
    prior.concentrations.push_back(numbers);
  };
  if (family == "uniform" && numbers.size() == 2) {
    if (numbers[0] >= numbers[1])
      throw InputError(where, "a range goes from low to high; fix a value with [[--const]]");
    for (const std::uint32_t subject : subjects) prior.ranges[subject] = {numbers[0], numbers[1]};
  } else if (family == "beta" && numbers.size() == 2) {
    for (const std::uint32_t subject : subjects) add_dirichlet({subject});
  } else if (family == "gamma" && numbers.size() == 2) {
    const double shape = numbers[0];
    const double rate = std::exchange(numbers[1], 1);
    if (rate <= 0) throw InputError(where, "a Gamma's rate must be positive");
    for (const std::uint32_t subject : subjects) {
      add_dirichlet({subject});
      // Less than a millionth lies beyond.
      prior.simplices.back().width = (shape + 5 * std::sqrt(shape) + 12) / rate;
      prior.ranges[subject] = {0, prior.simplices.back().width};
      prior.decay[subject] = rate;
    }
  } else if (family == "dirichlet" && numbers.size() == subjects.size() + 1) {
    add_dirichlet(subjects);
  } else if (family == "dirichlet") {
    throw InputError(where, fmt::format("give {} numbers: one for each parameter, and one for the rest",
                                        subjects.size() + 1));
  } else {
    throw InputError(where, fmt::format("write {}", prior_forms));
  }
}

}  // namespace

StatedPrior parse_priors(std::span<const std::string> texts, std::span<const std::string> parameters) {
  StatedPrior prior{.ranges = std::vector<std::optional<ValueRange>>(parameters.size())};
  prior.decay.resize(parameters.size());
  std::vector<bool> is_stated(parameters.size());
  for (const std::string& text : texts) {
    for (Tokens tokens({"[[--prior]]", replaced(text, "~", "=")}); !tokens.at(Token::Kind::end);
         tokens.accept(","))
      read_family(tokens, read_subjects(tokens, parameters, is_stated), prior);
  }
  return prior;
}

}  // namespace assay

#include "assay/parametric/inference/prior_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/base/names.hpp"
#include "assay/base/text.hpp"

namespace assay {
namespace {

/// Outside these, draws fall on the very edge of the range, or densities lose all their digits.
constexpr double least_concentration = 0.1;
constexpr double most_concentration = 1e9;

class PriorReader {
 public:
  explicit PriorReader(std::span<const std::string> parameters)
      : parameters_(parameters), is_stated_(parameters.size()) {
    prior_.ranges.resize(parameters.size());
  }

  void read(const std::string& text) {
    text_ = text;
    const std::string spelled = replaced(text, "~", "=");
    for (std::string_view rest = spelled; !trimmed(rest).empty();) {
      if (!rest.contains('=')) refuse_form();
      const std::vector<std::uint32_t> subjects = read_names(take_until(rest, '='));
      if (rest.find('(') < rest.find(',')) {
        const std::string family = lower_case(trimmed(take_until(rest, '(')));
        if (!rest.contains(')')) refuse_form();
        read_family(subjects, family, read_numbers(take_until(rest, ')')));
      } else {
        read_family(subjects, "uniform", read_numbers(replaced(take_until(rest, ','), "..", ",")));
      }
    }
  }

  const StatedPrior& prior() const { return prior_; }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(fmt::format("[[--prior {}]]: {}", abridged(text_), cause));
  }
  [[noreturn]] void refuse_form() const {
    refuse("write a range such as a=0.2..0.8, or a=beta(2,8), or a,b=dirichlet(5,1,2)");
  }

  std::vector<std::uint32_t> read_names(std::string_view names) {
    std::vector<std::uint32_t> subjects;
    for (const std::string& name : comma_separated(names)) {
      const std::size_t index = std::ranges::find(parameters_, name) - parameters_.begin();
      if (index == parameters_.size()) {
        refuse(fmt::format("`{}` is not a parameter; the model has {}", abridged(name),
                           joined(parameters_, ", ")));
      }
      if (is_stated_[index]) refuse(fmt::format("`{}` has a prior already", name));
      is_stated_[index] = true;
      subjects.push_back(index);
    }
    if (subjects.empty()) refuse_form();
    return subjects;
  }

  std::vector<double> read_numbers(std::string_view list) const {
    std::vector<double> numbers;
    for (const std::string& item : comma_separated(list)) {
      const std::optional<double> number = to_number(item);
      if (!number) refuse_form();
      numbers.push_back(*number);
    }
    return numbers;
  }

  void read_family(const std::vector<std::uint32_t>& subjects, const std::string& family,
                   const std::vector<double>& numbers) {
    if (family == "uniform" && numbers.size() == 2) {
      if (numbers[0] >= numbers[1]) refuse("a range goes from low to high; fix a value with [[--const]]");
      for (const std::uint32_t subject : subjects) prior_.ranges[subject] = {numbers[0], numbers[1]};
    } else if (family == "beta" && numbers.size() == 2) {
      for (const std::uint32_t subject : subjects) add_dirichlet({subject}, numbers);
    } else if (family == "dirichlet") {
      if (numbers.size() != subjects.size() + 1) {
        refuse(fmt::format("give {} numbers: one for each parameter, and one for the rest",
                           subjects.size() + 1));
      }
      add_dirichlet(subjects, numbers);
    } else {
      refuse_form();
    }
  }

  void add_dirichlet(const std::vector<std::uint32_t>& subjects, const std::vector<double>& numbers) {
    if (std::ranges::min(numbers) < least_concentration || std::ranges::max(numbers) > most_concentration) {
      refuse(
          fmt::format("the numbers must lie between {} and {:g}", least_concentration, most_concentration));
    }
    prior_.simplices.push_back({subjects});
    prior_.concentrations.push_back(numbers);
  }

  std::span<const std::string> parameters_;
  std::vector<bool> is_stated_;
  std::string text_;
  StatedPrior prior_;
};

}  // namespace

StatedPrior parse_priors(std::span<const std::string> texts, std::span<const std::string> parameters) {
  PriorReader reader(parameters);
  for (const std::string& text : texts) reader.read(text);
  return reader.prior();
}

}  // namespace assay

#include "assay/learn/measurements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "assay/model/output.hpp"

namespace assay {
namespace {

constexpr std::array quantile_shares{0.0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 1.0};
constexpr std::size_t most_summarised_outputs = 20;

/// Each quantile is the least of the numbers that has this share of them at or below it.
MeasurementSummary summary_of(const std::string& name, std::string output, std::span<double> numbers) {
  const auto count = static_cast<double>(numbers.size());
  MeasurementSummary summary{name, std::move(output), numbers.size(),
                             std::reduce(numbers.begin(), numbers.end()) / count};
  auto placed = numbers.begin();
  for (const double share : quantile_shares) {
    const auto rank = static_cast<std::ptrdiff_t>(std::max(std::ceil(share * count - 1e-9), 1.0));
    std::nth_element(placed, numbers.begin() + rank - 1, numbers.end());
    placed = numbers.begin() + rank - 1;
    summary.quantiles.emplace_back(share, *placed);
  }
  return summary;
}

}  // namespace

std::vector<MeasurementSummary> summarise_measurements(const RunStore& runs, const Alphabet& alphabet) {
  std::vector<MeasurementSummary> summaries;
  if (runs.measured().empty()) return summaries;
  // A state that is marked as a run's end took its time like any other.
  Symbols<OutputId> shown;
  std::vector<OutputId> shown_as;
  for (std::string_view output : alphabet.outputs.names()) {
    if (output.ends_with(end_mark)) output.remove_suffix(std::string_view(end_mark).size());
    shown_as.push_back(shown.intern(output));
  }
  const std::size_t width = alphabet.measures.size();
  for (std::size_t measure = 0; measure < width; ++measure) {
    const auto for_each_number = [&](const auto& use) {
      for (std::size_t at = 0; at < runs.step_count(); ++at) {
        const double number = runs.measured()[at * width + measure];
        if (runs.tape()[at].input.exists() && !std::isnan(number))
          use(shown_as[runs.tape()[at].output], number);
      }
    };
    std::vector<std::size_t> counts(shown.size());
    for_each_number([&](OutputId output, double) { ++counts[output]; });
    std::vector<std::size_t> ends(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), ends.begin(), std::size_t{0});
    std::vector<double> numbers(ends.back() + counts.back());
    if (numbers.empty()) continue;
    for_each_number([&](OutputId output, double number) { numbers[ends[output]++] = number; });

    std::vector<OutputId> commonest;
    for (const OutputId output : shown.ids()) {
      if (counts[output] > 0 && counts[output] < numbers.size()) commonest.push_back(output);
    }
    std::ranges::stable_sort(commonest, std::greater(), [&](OutputId output) { return counts[output]; });
    commonest.resize(std::min(commonest.size(), most_summarised_outputs));
    const std::string& name = alphabet.measures[measure].name;
    const std::size_t overall = summaries.size();
    summaries.emplace_back();
    for (const OutputId output : commonest) {
      summaries.push_back(summary_of(
          name, shown[output], std::span(numbers).subspan(ends[output] - counts[output], counts[output])));
    }
    summaries[overall] = summary_of(name, "", numbers);
  }
  return summaries;
}

}  // namespace assay

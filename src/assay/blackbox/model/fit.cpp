#include "assay/blackbox/model/fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "assay/base/random.hpp"
#include "assay/blackbox/constants.hpp"
#include "assay/model/alphabet.hpp"

namespace assay::blackbox {
namespace {

/// A false alarm only delays a verdict.
constexpr double standard_errors = 2.5;
/// Pasts that were seen up to this often speak for those that were seen once. Commoner ones cannot, as the
/// learner has had the evidence to give them states of their own.
constexpr std::size_t rare_count = 4;

enum class Past { last_step, last_two_steps, whole_run };

/// A step of a run.
struct Sighting {
  std::uint64_t past = 0;  ///< A hash of its row and of the edges before it.
  std::uint32_t row = 0;
  std::uint32_t edge = 0;

  auto operator<=>(const Sighting&) const = default;
};

std::uint64_t joined(std::uint64_t hash, std::uint64_t next) {
  return Random(hash, next)();
}

/// Only rows with several outcomes can be foretold better.
std::vector<Sighting> sightings_in(const Hypothesis& hypothesis, const RunStore& runs, Past past) {
  std::vector<Sighting> sightings;
  for (std::size_t run = 0; run < runs.run_count(); ++run) {
    const Hypothesis::Edge* edge = hypothesis.find_start(runs[run].initial);
    std::uint64_t last = hypothesis.edges.size() + (edge - hypothesis.starts.data());
    std::uint64_t remembered = last;
    for (const Step step : runs[run].steps) {
      if (step.output == disabled_output) continue;
      const auto row = static_cast<std::uint32_t>(hypothesis.row_index(edge->to, step.input));
      edge = hypothesis.find_edge(edge->to, step);
      const auto index = static_cast<std::uint32_t>(edge - hypothesis.edges.data());
      if (hypothesis.rows[row].edge_indices().size() > 1)
        sightings.push_back({joined(remembered, row), row, index});
      remembered =
          past == Past::last_step ? index : joined(past == Past::whole_run ? remembered : last, index);
      last = index;
    }
  }
  return sightings;
}

/// The chance that two different sightings of a row have the same outcome.
double agreement(const Hypothesis& hypothesis, const Hypothesis::Row& row) {
  double pairs = 0;
  for (const auto& edge : hypothesis.edges_of(row)) pairs += edge.count * (edge.count - 1.0);
  return pairs / (row.total * (row.total - 1.0));
}

/// How much more alike sightings with the same past are than any of their row.
struct Likeness {
  double gain = 0;
  double variance = 0;
  /// The squared error of the first sighting with each past, which nothing foretells.
  double first_score = 0;
  double later_score = 0;
  double greatest_gain = 0;  ///< Of one past.

  /// Takes the sightings with one past. `likeness` is the sum over their pairs of something that by chance
  /// has mean zero and `pair_variance`, and `error` is the mean squared error of one sighting.
  void add(double count, double likeness, double pair_variance, double error) {
    gain += 2 * likeness / count;
    greatest_gain = std::max(greatest_gain, 2 * likeness / count);
    variance += 2 * pair_variance * (count - 1) / count;
    first_score += error;
    later_score += (count - 1) * error;
  }

  /// Two rare outcomes after one past would look like many standard errors, so no single past may decide.
  bool is_significant() const { return gain - greatest_gain > standard_errors * std::sqrt(variance); }
};

bool past_tells(const Hypothesis& hypothesis, std::vector<Sighting> sightings, double tolerated_share) {
  std::ranges::sort(sightings);
  Likeness all;
  Likeness rare;
  for (std::size_t first = 0, last = 0; first < sightings.size(); first = last) {
    double pairs = 0;
    for (double same = 0; last < sightings.size() && sightings[last].past == sightings[first].past; ++last) {
      same = last > first && sightings[last].edge == sightings[last - 1].edge ? same + 1 : 0;
      pairs += same;
    }
    const double usual = agreement(hypothesis, hypothesis.rows[sightings[first].row]);
    const auto count = static_cast<double>(last - first);
    const double likeness = pairs - usual * count * (count - 1) / 2;
    all.add(count, likeness, usual * (1 - usual), 1 - usual);
    if (count <= rare_count) rare.add(count, likeness, usual * (1 - usual), 1 - usual);
  }

  const double unseen_gain = rare.is_significant() ? rare.gain / rare.later_score * rare.first_score : 0;
  return (all.is_significant() || rare.is_significant()) &&
         all.gain + unseen_gain > tolerated_share * (all.first_score + all.later_score);
}

}  // namespace

bool misfits(const Hypothesis& hypothesis, const RunStore& runs, double gap) {
  const double tolerated = std::clamp(misfit_per_gap * gap, least_misfit, most_misfit);
  return std::ranges::any_of(
      std::array{Past::whole_run, Past::last_two_steps, Past::last_step},
      [&](Past past) { return past_tells(hypothesis, sightings_in(hypothesis, runs, past), tolerated); });
}

}  // namespace assay::blackbox

// Times the batch solver on random points of a parametric model: scalar, in vector lanes (the widest, or
// those of AVX2), or on two threads.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <limits>

#include "assay/base/files.hpp"
#include "assay/base/text.hpp"
#include "assay/check/batch/point_checker.hpp"
#include "assay/check/regions/space.hpp"
#include "assay/parametric/inference/prior_text.hpp"

namespace assay {
namespace {

struct Settings {
  BatchOptions options;
  std::string model;
  std::string property;
  std::size_t points = 0;
  std::string constants;
  std::vector<std::string> ranges;
};

/// Short work is repeated for this many seconds.
constexpr double least_duration = 0.25;

double processor_time() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

double wall_time() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Seconds {
  double processor = std::numeric_limits<double>::infinity();
  double wall = std::numeric_limits<double>::infinity();
};

/// The least over the repeats, as other work on the machine only ever adds time.
template <class Work>
Seconds time_of(Work work) {
  Seconds least;
  for (const double end = processor_time() + least_duration; processor_time() < end;) {
    const Seconds start{processor_time(), wall_time()};
    work();
    least = {std::min(least.processor, processor_time() - start.processor),
             std::min(least.wall, wall_time() - start.wall)};
  }
  return least;
}

/// Independent chains of additions and multiplications in registers: what one core can do at best.
/// Returns the number of operations.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
double saturate_core() {
  using Four = double __attribute__((vector_size(4 * sizeof(double))));
  constexpr int rounds = 2'000'000;
  constexpr int chains = 6;
  volatile double opaque = 1;
  const Four one = Four{} + opaque;
  Four sums[chains];
  Four products[chains];
#pragma GCC unroll chains
  for (int chain = 0; chain < chains; ++chain) sums[chain] = products[chain] = one * opaque;
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll chains
    for (int chain = 0; chain < chains; ++chain) {
      sums[chain] += one;
      products[chain] *= one;
    }
  }
  Four total{};
#pragma GCC unroll chains
  for (int chain = 0; chain < chains; ++chain) total += sums[chain] + products[chain];
  opaque = total[0] + total[1] + total[2] + total[3];
  return 2.0 * 4 * chains * rounds;
}

std::vector<double> draw_points(const ParametricModel& model, const Settings& settings) {
  const ParameterSpace space(model, parse_priors(settings.ranges, model.parameters).ranges);
  Random random(1);
  std::vector<double> points;
  for (std::size_t count = 0; count < settings.points; ++count) points.append_range(space.draw(random));
  return points;
}

void measure(const Settings& settings) {
  const ParametricModel model =
      build_parametric_model(*read_text(settings.model), parse_constants(settings.constants));
  const std::vector<double> points = draw_points(model, settings);
  std::optional<PointChecker> checker;
  const Seconds preparing = time_of([&] { checker.emplace(model, parse_property(settings.property)); });

  const tbb::global_control two_threads(tbb::global_control::max_allowed_parallelism, 2);
  BatchEffort effort;
  std::vector<double> values;
  const Seconds solving = time_of([&] { values = checker->check(points, settings.options, &effort).values; });
  double operations = 0;
  const Seconds saturating = time_of([&] { operations = saturate_core(); });

  fmt::println(R"({{"states": {}, "preparing": {}, "seconds": {}, "wall_seconds": {}, "single_solves": {},
 "operations": {}, "peak_rate": {}, "parameters": {}, "points": {}, "values": {}}})",
               model.model.mdp.state_count(), preparing.processor, solving.processor, solving.wall,
               effort.single_solves, effort.operations, operations / saturating.processor, model.parameters,
               points, values);
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  words.resize(6);
  const std::string& mode = words[0];
  const std::size_t points = assay::to_count(words[3]).value_or(0);
  if (points == 0 || argc > 7 ||
      (mode != "scalar" && mode != "avx2" && mode != "vector" && mode != "threads")) {
    fmt::println(stderr,
                 "usage: bench_batch scalar|avx2|vector|threads MODEL PROPERTY POINTS [N=20 [a=0.5..0.9]]");
    return 2;
  }
  // Highway gives the wider targets the lower bits.
  if (mode == "avx2") hwy::DisableTargets(HWY_AVX2 - 1);
  try {
    const assay::BatchOptions options{.use_lanes = mode != "scalar", .use_threads = mode == "threads"};
    assay::measure({options, words[1], words[2], points, words[4], {words[5]}});
  } catch (const assay::InputError& error) {
    fmt::println(stderr, "{}", error.what());
    return 2;
  }
}

#include "assay/parametric/inference/prior.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "assay/stats/sampling/simplex.hpp"

namespace assay {
namespace {

constexpr double impossible = -std::numeric_limits<double>::infinity();
/// Keeps densities finite on the edge of a simplex.
constexpr double share_floor = 1e-300;
/// Gives the valid share to within 2%, which is far finer than the evidence needs.
constexpr std::size_t measuring_draws = 2500;

/// The space's simplices begin with the stated ones.
std::vector<double> all_concentrations(const ParameterSpace& space, const StatedPrior& stated) {
  std::vector<double> all;
  for (const std::vector<double>& some : stated.concentrations)
    all.insert(all.end(), some.begin(), some.end());
  all.resize(space.dimension() + space.simplices().size(), 1);
  return all;
}

}  // namespace

Dirichlets::Dirichlets(const ParameterSpace& space, std::vector<double> concentrations)
    : space_(&space), concentrations_(std::move(concentrations)) {
  std::span<const double> rest = concentrations_;
  for (const Simplex& simplex : space.simplices()) {
    log_constant_ += log_dirichlet_constant(rest.first(simplex.parameters.size() + 1));
    rest = rest.subspan(simplex.parameters.size() + 1);
  }
}

void Dirichlets::draw(Random& random, std::span<double> shares) const {
  std::size_t first = 0;
  for (const Simplex& simplex : space_->simplices()) {
    const std::size_t count = simplex.parameters.size() + 1;
    draw_shares(std::span(concentrations_).subspan(first, count), random, shares.subspan(first, count));
    first += count;
  }
}

double Dirichlets::log_density(std::span<const double> log_shares) const {
  double sum = log_constant_;
  for (std::size_t share = 0; share < log_shares.size(); ++share) {
    sum += (concentrations_[share] - 1) * log_shares[share];
  }
  return sum;
}

Prior::Prior(const ParametricModel& model, const StatedPrior& stated)
    : space_(model, stated.ranges, stated.simplices),
      shape_(space_, all_concentrations(space_, stated)),
      decay_(stated.decay) {
  Random random(0);
  std::vector<double> point(space_.dimension());
  std::size_t tries = 0;
  for (std::size_t finds = 0; finds < measuring_draws; ++tries) {
    if (try_to_draw(random, point)) ++finds;
    if (static_cast<double>(tries) * least_valid_share > static_cast<double>(2 * finds + 10)) {
      throw InputError("[[--prior]] puts nearly all its weight on values for which a row is no distribution");
    }
  }
  log_valid_share_ = std::log(static_cast<double>(measuring_draws) / static_cast<double>(tries));
}

bool Prior::has_gamma() const {
  return std::ranges::max(decay_) > 0;
}

void Prior::to_point(std::span<const double> shares, std::span<double> point) const {
  auto share = shares.begin();
  for (const Simplex& simplex : space_.simplices()) {
    for (const std::uint32_t parameter : simplex.parameters) {
      point[parameter] = simplex.origin + simplex.width * *share++;
    }
    ++share;
  }
}

void Prior::to_log_shares(std::span<const double> point, std::span<double> log_shares) const {
  auto log_share = log_shares.begin();
  for (const Simplex& simplex : space_.simplices()) {
    double rest = 1;
    for (const std::uint32_t parameter : simplex.parameters) {
      const double share = (point[parameter] - simplex.origin) / simplex.width;
      *log_share++ = std::log(std::max(share, share_floor));
      rest -= share;
    }
    *log_share++ = std::log(std::max(rest, std::numeric_limits<double>::epsilon()));
  }
}

bool Prior::try_to_draw(Random& random, std::span<double> point) const {
  std::vector<double> shares(shape_.concentrations().size());
  std::vector<double> values(model().functions.size());
  shape_.draw(random, shares);
  to_point(shares, point);
  std::size_t share = 0;
  for (const Simplex& simplex : space_.simplices()) {
    const std::uint32_t first = simplex.parameters.front();
    if (decay_[first] > 0)
      point[first] = std::gamma_distribution(shape_.concentrations()[share], 1 / decay_[first])(random);
    share += simplex.parameters.size() + 1;
  }
  return space_.contains(point, values);
}

Points Prior::draw(std::size_t count, Random& random) const {
  Points points(space_.dimension());
  std::vector<double> point(space_.dimension());
  while (points.size() < count) {
    if (try_to_draw(random, point)) points.add(point);
  }
  return points;
}

Path Prior::empty_path() const {
  Path path;
  for (const ValueRange& range : space_.box()) {
    path.origin.push_back(range.lower);
    path.width.push_back(range.upper - range.lower);
  }
  return path;
}

Path Prior::path(const Likelihood& from, const Likelihood& to) const {
  struct Term {
    std::size_t function;
    double before;
    double since;
  };
  std::vector<Term> terms;
  for (std::size_t function = 0; function < to.taken.size(); ++function) {
    if (to.taken[function] > 0)
      terms.push_back({function, from.taken[function], to.taken[function] - from.taken[function]});
  }
  std::vector<Term> waits;
  for (std::size_t function = 0; function < to.exposure.size(); ++function) {
    const double before = from.exposure.empty() ? 0 : from.exposure[function];
    if (to.exposure[function] > 0) waits.push_back({function, before, to.exposure[function] - before});
  }
  const bool is_uniform =
      std::ranges::all_of(shape_.concentrations(), [](double one) { return one == 1; }) && !has_gamma();
  Path path = empty_path();
  path.level = [this, terms, waits, is_uniform, hidden = to.hidden, middle = from.hidden_size,
                last = to.hidden_size, values = std::vector<double>(to.taken.size()),
                log_shares = shape_.concentrations()](std::span<const double> point) mutable -> LogDensity {
    if (!space_.contains(point, values)) return {impossible, 0};
    LogDensity density;
    if (!is_uniform) {
      to_log_shares(point, log_shares);
      density.base = shape_.log_density(log_shares) -
                     std::inner_product(point.begin(), point.end(), decay_.begin(), 0.0);
    }
    for (const Term& term : terms) {
      if (!(values[term.function] > 0)) return {impossible, 0};
      const double log_value = std::log(values[term.function]);
      density.base += term.before * log_value;
      density.gain += term.since * log_value;
    }
    for (const Term& wait : waits) {
      density.base -= wait.before * values[wait.function];
      density.gain -= wait.since * values[wait.function];
    }
    if (last == 0) return density;
    const auto [before, since] = hidden->log_probability(values, middle, last);
    if (std::isinf(before + since)) return {impossible, 0};
    return {density.base + before, density.gain + since};
  };
  return path;
}

Path Prior::flat_path(std::function<double(std::span<const double>)> gain) const {
  Path path = empty_path();
  path.level = [this, gain = std::move(gain), values = std::vector<double>(model().functions.size())](
                   std::span<const double> point) mutable -> LogDensity {
    if (!space_.contains(point, values)) return {impossible, 0};
    return {0, gain ? gain(values) : 0};
  };
  return path;
}

}  // namespace assay

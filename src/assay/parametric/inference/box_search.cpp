#include "assay/parametric/inference/box_search.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

namespace assay {
namespace {

/// Two or three parameters seldom take as many, and for six no affordable number would do.
constexpr std::size_t most_splits = 2000;
/// In transitions looked at: about a tenth of a second, or some solves of a model that is too large for that.
constexpr std::size_t most_lifting_work = 10'000'000;
/// A box of rates costs a whole solve, however small the model.
constexpr std::size_t most_timed_work = 5 * most_lifting_work;
constexpr std::size_t least_splits = 64;
/// Where no side of a box is to blame alone, the longest is split.
constexpr double length_weight = 1e-3;

class BoxSearch {
 public:
  BoxSearch(const BoxChecker& checker, bool truth, const PointEvidence& evidence)
      : space_(checker.space()),
        checker_(checker),
        truth_(truth),
        evidence_(evidence),
        threshold_(*checker.points().query()->threshold()),
        extreme_(threshold_.is_upper == truth ? Direction::minimum : Direction::maximum) {}

  BoxFinding run() {
    const bool is_timed = space_.model().model.is_timed() || checker_.points().query()->is_long_run();
    const std::size_t most_work = is_timed ? most_timed_work : most_lifting_work;
    keep_if_open(space_.box());
    for (std::size_t splits = 0; !open_.empty(); ++splits) {
      if (splits == most_splits || (splits >= least_splits && lifting_.work() > most_work)) return {};
      const Open box = open_.top();
      open_.pop();
      std::vector<double> middle;
      for (const auto [lower, upper] : box.sides) middle.push_back((lower + upper) / 2);
      if (is_exception(middle)) return {.exception = middle};
      const std::size_t axis = axis_to_split(box, middle);
      for (const auto end : {&ValueRange::lower, &ValueRange::upper}) {
        ParameterBox half = box.sides;
        half[axis].*end = middle[axis];
        keep_if_open(std::move(half));
      }
    }
    return {.is_proved = true};
  }

 private:
  /// A box that may hold an exception.
  struct Open {
    double reach = 0;  ///< How far its values may lie beyond the threshold.
    std::size_t number = 0;
    double evidence = 0;
    ParameterBox sides;

    bool operator<(const Open& other) const {
      return std::pair(reach, number) < std::pair(other.reach, other.number);
    }
  };

  /// On a scale that ends even for infinity.
  double reach_of(double bound) const {
    return (extreme_ == Direction::maximum ? 1 : -1) * (0.5 - 1 / (1 + bound / threshold_.value));
  }

  bool misses_a_simplex(const ParameterBox& sides) const {
    return std::ranges::any_of(space_.simplices(), [&](const Simplex& simplex) {
      double used = 0;
      for (const std::uint32_t parameter : simplex.parameters)
        used += sides[parameter].lower - simplex.origin;
      return used >= simplex.width;
    });
  }

  void keep_if_open(ParameterBox sides) {
    const AffineBox enclosure(space_.model().functions, sides);
    if (misses_a_simplex(sides) || space_.overlap(enclosure.ranges()) == Overlap::none) return;
    const double evidence = evidence_.least_on(enclosure);
    if (evidence >= 0) return;
    const double bound = checker_.bound(enclosure.ranges(), extreme_, lifting_);
    if (meets(threshold_, bound) == truth_)
      open_.push({reach_of(bound), ++kept_, evidence, std::move(sides)});
  }

  bool is_exception(std::span<const double> point) const {
    std::vector<double> values(space_.model().functions.size());
    return space_.contains(point, values) && evidence_.at(values) < 0 &&
           checker_.points().check(point).may_be(0, truth_);
  }

  /// The side that, if it had no length, would bring either bound the furthest towards closing the box.
  std::size_t axis_to_split(const Open& box, std::span<const double> middle) {
    const auto progress = [](double before, double after) {
      return std::fmin(std::fmax(1 - after / before, 0), 1);
    };
    std::vector<double> blame;
    for (std::size_t axis = 0; axis < middle.size(); ++axis) {
      ParameterBox pinned = box.sides;
      pinned[axis] = {middle[axis], middle[axis]};
      const AffineBox enclosure(space_.model().functions, pinned);
      const ValueRange whole = space_.box()[axis];
      const double length = (box.sides[axis].upper - box.sides[axis].lower) / (whole.upper - whole.lower);
      blame.push_back(progress(box.reach, reach_of(checker_.bound(enclosure.ranges(), extreme_, lifting_))) +
                      progress(box.evidence, evidence_.least_on(enclosure)) + length_weight * length);
    }
    return std::ranges::max_element(blame) - blame.begin();
  }

  const ParameterSpace& space_;
  const BoxChecker& checker_;
  bool truth_;
  const PointEvidence& evidence_;
  Threshold threshold_;
  Direction extreme_;
  Lifting lifting_;
  std::priority_queue<Open> open_;
  std::size_t kept_ = 0;
};

}  // namespace

BoxFinding search_boxes(const BoxChecker& checker, bool truth, const PointEvidence& evidence) {
  if (const auto everywhere = checker.points().truth_by_graph()) return {.is_proved = *everywhere != truth};
  return BoxSearch(checker, truth, evidence).run();
}

}  // namespace assay

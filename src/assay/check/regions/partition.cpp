#include "assay/check/regions/partition.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>

#include "assay/base/stopping.hpp"

namespace assay {
namespace {

/// Gives a share a standard error of at most 0.0005.
constexpr std::size_t measuring_points = std::size_t{1} << 20U;
constexpr std::size_t most_parts = 20'000;
constexpr double finest_trim = 1.0 / 200;
/// Transitions looked at: about half a minute on one core.
constexpr std::size_t most_work = 4'000'000'000;
/// Work below this goes unnoticed, so it is spent on a sharper picture than was asked for.
constexpr std::size_t free_work = 200'000;
constexpr std::size_t free_boxes = 256;
constexpr int most_halvings = 30;
constexpr std::size_t boxes_per_task = 64;

/// Beyond three parameters the boxes grow in number so fast that more of them gain little.
constexpr std::size_t most_boxes(std::size_t dimension) {
  return std::size_t{1} << (dimension <= 3 ? 21U : 16U);
}

/// One side of a box. `piece` is 1 for the whole range, and the halves of piece n are 2n and 2n + 1.
struct BoxSide {
  std::uint32_t piece = 1;
  float blame = 0;

  int halvings() const { return std::bit_width(piece) - 1; }
};

/// Boxes of one volume.
struct Generation {
  std::vector<BoxSide> sides;                ///< By box and then parameter.
  std::vector<Indices<std::size_t>> inside;  ///< By box: its measuring points.

  std::size_t size() const { return inside.size(); }
};

class Refinement {
 public:
  Refinement(const ParameterSpace& space, const BoxChecker& checker)
      : space_(space), checker_(checker), dimension_(space.dimension()) {
    if (space.overlap(enclose(space.model().functions, space.box())) != Overlap::whole)
      draw_measuring_points();
    open_ = {std::vector<BoxSide>(dimension_), {{0, order_.size()}}};
  }

  Partition run(double unknown_share) {
    for (;; ++depth_) {
      keep_unknown(judge());
      result_.unknown = 0;
      for (std::size_t box = 0; box < open_.size(); ++box) result_.unknown += share_of(box);
      const bool is_cheap = work_ < free_work && open_.size() < free_boxes && depth_ < 12 * dimension_;
      const bool is_enough = open_.size() == 0 || (result_.unknown <= unknown_share && !is_cheap);
      const bool is_spent = work_ > most_work / 2 || 2 * open_.size() > most_boxes(dimension_) ||
                            depth_ == most_halvings * dimension_;
      if (is_enough || is_spent) break;
      split();
    }
    for (std::size_t box = 0; box < open_.size(); ++box) list(box, BoxStatus::unknown);
    return std::move(result_);
  }

 private:
  void draw_measuring_points() {
    Random random(0);
    for (std::size_t count = 0; count < measuring_points; ++count) {
      stop_if_asked();
      for (const double coordinate : space_.draw(random)) points_.push_back(static_cast<float>(coordinate));
    }
    order_.resize(measuring_points);
    std::iota(order_.begin(), order_.end(), 0U);
  }

  std::span<BoxSide> sides_of(std::size_t box) {
    return std::span(open_.sides).subspan(box * dimension_, dimension_);
  }

  ValueRange range_of(BoxSide side, std::size_t parameter) const {
    const ValueRange whole = space_.box()[parameter];
    const auto at = [&](std::uint32_t piece) {
      return std::lerp(whole.lower, whole.upper, std::ldexp(piece, -side.halvings()) - 1);
    };
    return {at(side.piece), at(side.piece + 1)};
  }

  ParameterBox box_of(std::size_t box) {
    ParameterBox ranges(dimension_);
    for (std::size_t parameter = 0; parameter < dimension_; ++parameter) {
      ranges[parameter] = range_of(sides_of(box)[parameter], parameter);
    }
    return ranges;
  }

  double share_of(std::size_t box) const {
    if (order_.empty()) return std::ldexp(1.0, -static_cast<int>(depth_));
    return static_cast<double>(open_.inside[box].size()) / measuring_points;
  }

  /// Where there is a picture to draw, a box on the edge of the valid space is trimmed to it.
  void list(std::size_t box, BoxStatus status) {
    if (result_.parts.size() >= most_parts) return;
    for (std::vector<ParameterBox> pieces{box_of(box)}; !pieces.empty();) {
      ParameterBox piece = std::move(pieces.back());
      pieces.pop_back();
      const Overlap overlap = space_.overlap(enclose(space_.model().functions, piece));
      const auto length = [&](std::size_t axis) {
        return (piece[axis].upper - piece[axis].lower) /
               (space_.box()[axis].upper - space_.box()[axis].lower);
      };
      const std::size_t axis = length(0) > length(dimension_ - 1) ? 0 : dimension_ - 1;
      if (overlap == Overlap::part && dimension_ <= 2 && length(axis) > finest_trim) {
        const double middle = (piece[axis].lower + piece[axis].upper) / 2;
        pieces.emplace_back(piece)[axis].lower = middle;
        pieces.emplace_back(piece)[axis].upper = middle;
      } else if (overlap != Overlap::none) {
        result_.parts.push_back({std::move(piece), status});
      }
    }
  }

  /// Calls `visit` on every open box, in parallel.
  template <class Visit>
  void for_open_boxes(Visit visit) {
    tbb::parallel_for(std::size_t{0}, open_.size(), boxes_per_task, [&](std::size_t first) {
      Lifting lifting;
      for (std::size_t box = first; box < std::min(first + boxes_per_task, open_.size()); ++box) {
        visit(box, lifting);
      }
      work_ += lifting.work();
    });
    stop_if_asked();
  }

  std::vector<BoxStatus> judge() {
    std::vector<BoxStatus> statuses(open_.size());
    for_open_boxes(
        [&](std::size_t box, Lifting& lifting) { statuses[box] = checker_.judge(box_of(box), lifting); });
    return statuses;
  }

  void keep_unknown(const std::vector<BoxStatus>& statuses) {
    std::size_t kept = 0;
    for (std::size_t box = 0; box < statuses.size(); ++box) {
      if (statuses[box] == BoxStatus::unknown) {
        if (kept < box) std::ranges::copy(sides_of(box), sides_of(kept).begin());
        open_.inside[kept++] = open_.inside[box];
      } else if (statuses[box] != BoxStatus::invalid) {
        (statuses[box] == BoxStatus::holds ? result_.holds : result_.fails) += share_of(box);
        list(box, statuses[box]);
      }
    }
    open_.sides.resize(kept * dimension_);
    open_.inside.resize(kept);
  }

  /// Blame costs as much as many judgements, and on small boxes it just halves with the side.
  void update_blame() {
    if (open_.size() >= free_boxes && depth_ % (2 * dimension_) != 0) return;
    for_open_boxes([&](std::size_t box, Lifting& lifting) {
      std::vector<float> shares(dimension_);
      checker_.blame(box_of(box), lifting, shares);
      for (std::size_t axis = 0; axis < dimension_; ++axis) sides_of(box)[axis].blame = shares[axis];
    });
  }

  /// The side with most blame, or else the longest.
  std::size_t axis_to_split(std::span<const BoxSide> sides) const {
    const auto claim = [](const BoxSide& side) {
      return std::tuple(side.halvings() < most_halvings, side.blame, -side.halvings());
    };
    return std::ranges::max_element(sides, {}, claim) - sides.begin();
  }

  void split() {
    update_blame();
    Generation next;
    for (std::size_t box = 0; box < open_.size(); ++box) {
      const std::span<BoxSide> sides = sides_of(box);
      const std::size_t axis = axis_to_split(sides);
      sides[axis] = {2 * sides[axis].piece, sides[axis].blame / 2};
      const double middle = range_of(sides[axis], axis).upper;
      const auto [first, last] = open_.inside[box];
      const auto is_below = [&](std::uint32_t point) { return points_[point * dimension_ + axis] < middle; };
      const std::size_t border =
          std::partition(order_.begin() + first, order_.begin() + last, is_below) - order_.begin();
      for (const auto inside : {Indices<std::size_t>{first, border}, Indices<std::size_t>{border, last}}) {
        next.sides.insert(next.sides.end(), sides.begin(), sides.end());
        next.inside.push_back(inside);
        ++sides[axis].piece;
      }
    }
    open_ = std::move(next);
  }

  const ParameterSpace& space_;
  const BoxChecker& checker_;
  std::size_t dimension_;
  std::vector<float> points_;         ///< Uniform on the valid space; none if that is the whole box.
  std::vector<std::uint32_t> order_;  ///< The points, box by box.
  Generation open_;
  std::size_t depth_ = 0;
  std::atomic<std::size_t> work_ = 0;
  Partition result_;
};

}  // namespace

Partition partition(const ParameterSpace& space, const BoxChecker& checker, double unknown_share) {
  return Refinement(space, checker).run(unknown_share);
}

}  // namespace assay

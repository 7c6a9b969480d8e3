#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "assay/language/build.hpp"
#include "assay/parametric/inference/tracker.hpp"

namespace assay {

/// Steps of one run, from a known state until the state is known again or the run ends.
using Stretch = std::vector<const SupportStep*>;

/// Stretches, and their probability by the forward algorithm. It is wanted at some 100,000 points, so they
/// are parsed into phrases (Ziv and Lempel, 1978), and each phrase's matrix is worked out once for a point.
class Stretches {
 public:
  static constexpr std::size_t tilt_count = 3;
  /// For each of some bets: a weight, less 1.
  using Tilts = std::array<double, tilt_count>;

  struct Logs {
    double before = 0;
    double since = 0;
  };

  /// The model must outlive it.
  explicit Stretches(const ParametricModel& model) : model_(&model) {}

  void add(const Stretch& stretch);
  /// It grows with each stretch.
  std::size_t size() const { return tokens_.size(); }

  /// Of the stretches that there were at the size `middle`, and of those from there up to the size `last`.
  /// `values` are those of the model's functions.
  Logs log_probability(std::span<const double> values, std::size_t middle, std::size_t last) const;
  /// The logarithms of how much likelier all are if each row's outcomes are weighted. `tilts` is by function.
  Tilts log_ratios(std::span<const double> values, std::span<const Tilts> tilts) const;

 private:
  template <std::size_t lanes>
  class Pass;

  static constexpr std::uint32_t nothing = UINT32_MAX;

  /// A shorter one, or none, and a step more.
  struct Phrase {
    std::uint32_t shorter = nothing;
    std::uint32_t first_weight = 0;  ///< Of the step's ways.
    const SupportStep* step = nullptr;
    std::uint32_t rows = 0;  ///< The size of the support before it. 0 if that is too large for a matrix.
    std::uint32_t columns = 0;
    std::uint32_t first_cell = 0;
  };

  struct Token {
    std::uint32_t phrase = 0;
    bool ends_stretch = false;
  };

  std::uint32_t add_phrase(std::uint32_t shorter, const SupportStep& step);

  const ParametricModel* model_;
  std::vector<SupportStep::Way> ways_;  ///< Of the distinct steps.
  std::map<const SupportStep*, std::uint32_t> first_way_;
  std::vector<Phrase> phrases_;
  std::map<std::pair<std::uint32_t, const SupportStep*>, std::uint32_t> longer_;
  std::vector<Token> tokens_;
  std::uint32_t cells_ = 0;
  std::size_t widest_ = 1;
};

}  // namespace assay

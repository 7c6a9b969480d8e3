#pragma once

#include <span>
#include <vector>

#include "assay/parametric/inference/likelihood.hpp"
#include "assay/parametric/inference/prior_text.hpp"
#include "assay/stats/sampling/annealer.hpp"

namespace assay {

/// A Dirichlet distribution on each simplex of a space. Its variables are the shares of all the simplices in
/// their order: one for each parameter of a simplex, and then its rest.
class Dirichlets {
 public:
  /// The space must outlive it.
  Dirichlets(const ParameterSpace& space, std::vector<double> concentrations);

  const std::vector<double>& concentrations() const { return concentrations_; }
  void draw(Random& random, std::span<double> shares) const;
  double log_density(std::span<const double> log_shares) const;

 private:
  const ParameterSpace* space_;
  std::vector<double> concentrations_;
  double log_constant_ = 0;
};

/// Dirichlet and Gamma distributions, uniform unless stated otherwise, cut off where the model is not valid.
class Prior {
 public:
  /// The model must outlive it.
  Prior(const ParametricModel& model, const StatedPrior& stated);
  Prior(const Prior&) = delete;
  Prior& operator=(const Prior&) = delete;

  const ParameterSpace& space() const { return space_; }
  const ParametricModel& model() const { return space_.model(); }
  const Dirichlets& shape() const { return shape_; }
  /// If so, `shape` is not the whole density.
  bool has_gamma() const;
  /// The logarithm of the share of `shape` that is valid.
  double log_valid_share() const { return log_valid_share_; }

  void to_point(std::span<const double> shares, std::span<double> point) const;
  void to_log_shares(std::span<const double> point, std::span<double> log_shares) const;
  Points draw(std::size_t count, Random& random) const;

  /// From the posterior under one likelihood to that under a later one.
  Path path(const Likelihood& from, const Likelihood& to) const;
  /// From the uniform distribution on the space, with a gain that is a function of the functions' values.
  Path flat_path(std::function<double(std::span<const double>)> gain = {}) const;

 private:
  bool try_to_draw(Random& random, std::span<double> point) const;
  Path empty_path() const;

  ParameterSpace space_;
  Dirichlets shape_;
  std::vector<double> decay_;
  double log_valid_share_ = 0;
};

}  // namespace assay

#pragma once

#include <memory>

#include "assay/blackbox/doubt/contexts.hpp"
#include "assay/learn/learner.hpp"

namespace assay {

/// How long the runs have waited for what the formula needs.
struct Waiting {
  std::size_t longest_ended = 0;
  /// Whether one has waited far longer than that, where the game still expects it to end well.
  bool has_stall = false;
};

/// A game with what the runs say about it. Its parts point at each other, so it stays where it is made.
struct Survey {
  Survey(Hypothesis hypothesis, const Learner& learner, const Query& query,
         std::span<const std::string> labels, Scope scope = Scope::inputs);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  Game game;
  Chances chances;
  Prospects prospects;  ///< Of the best policy.
  ContextCounts counts;
  /// Whether the runs show that the system has many more states than the game.
  bool is_too_coarse = false;
  /// Whether the runs exposed a state that the learner had missed.
  bool is_split = false;
  Waiting waiting;

  bool crosses() const { return game.bar.is_crossed_by(prospects.total()); }
};

/// Surveys the learner's hypothesis, after splitting its states wherever the runs expose a secret.
std::unique_ptr<Survey> take_survey(Learner& learner, const Query& query,
                                    std::span<const std::string> labels);

}  // namespace assay

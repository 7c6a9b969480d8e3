#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "assay/learn/evidence/cloning.hpp"
#include "assay/learn/evidence/suspicion.hpp"
#include "assay/learn/evidence/trials.hpp"

namespace assay::evidence {

/// Local search on the score of a graph: it decides which trials are worth their time, and when.
class Search {
 public:
  explicit Search(std::size_t input_count) : folding_(input_count) {}

  /// Starts from a graph of clones, with the same runs.
  Search(const Folding& original, const Cloning& cloning);

  /// Looks at every decision again, while that pays and its share of work lasts.
  void polish();
  double log_posterior() { return folding_.log_posterior(); }

  /// Takes in the runs up to position `end`, and revisits the decisions that they bear on.
  void learn(std::span<const Step> tape, std::uint32_t end);

  void wind_up() { trials_.wind_up(); }

  const Folding& folding() const { return folding_; }
  double doubt(EdgeId edge) const { return (edge < notes_.size() ? notes_[edge] : EdgeNotes{}).doubt; }

 private:
  /// When something was last looked at.
  struct Review {
    std::uint32_t count = 0;
    std::uint32_t length = 0;
    double failed_misfit = 0;

    /// If it says yes, it takes note of the new review.
    bool is_due(std::uint32_t new_count, std::uint32_t new_length, double growth);
  };
  struct EdgeNotes {
    Review tested;
    Review placed;
    double doubt = 0.5;
  };
  /// Edges that share a target, and might better share another.
  struct Suspect {
    std::vector<EdgeId> edges;
    double misfit = 0;
  };

  bool repair_misfits();
  std::vector<Suspect> find_suspects();
  bool is_notable(const Suspect& suspect);
  Review& review_of(const Suspect& suspect);
  bool split_states();
  bool replace_thin_edges();
  bool merge_states();
  void list_entrances();

  bool is_movable(EdgeId edge) const;

  EdgeNotes& notes(EdgeId edge);

  Folding folding_;
  Trials trials_{folding_};
  MisfitTest misfit_{folding_};
  std::vector<EdgeNotes> notes_;
  /// By state: the edges into it from other states, when they were last listed.
  std::vector<std::vector<EdgeId>> entrances_;
  std::vector<Review> merge_reviews_;  ///< Like the next, by state.
  std::vector<Review> split_reviews_;
  std::map<std::pair<StateId, OutputId>, Review> group_reviews_;
};

}  // namespace assay::evidence

#pragma once

#include <vector>

#include "assay/learn/absorbing.hpp"
#include "assay/learn/prefix_tree.hpp"

namespace assay {

/// Chen and Nielsen's gain (2012) on the prefix tree of the runs. Each row has a Dirichlet posterior, from a
/// count of one for every output. An input's gain is the expected fall in its row's risk, plus the
/// discounted best gain of the history that it leads to.
class TreeGains {
 public:
  /// `discount` is the chance that a run goes on after a step. `alphabet` must outlive this.
  TreeGains(const Alphabet& alphabet, double discount, Absorbing absorbing);

  /// Works out again only the gains along the run, unless the outputs have outgrown `output_count`.
  void add(RunView run);

  /// By input. `node` must not be absorbing.
  std::vector<double> gains(NodeId node) const;

  const PrefixTree& tree() const { return tree_; }
  double discount() const { return discount_; }
  /// How many outputs each row is taken to have. The refusal is one.
  std::size_t output_count() const { return output_count_; }

 private:
  /// An input's gain is `rest + again * value`, since a refusal leads back to the node with that value.
  struct Gain {
    double rest;
    double again;

    double if_best() const { return rest / (1 - again); }
  };

  Gain gain_of(const PrefixTree::Row& row) const;
  double value_of(NodeId node) const;

  const Alphabet& alphabet_;
  double discount_;
  Absorbing absorbing_;
  PrefixTree tree_;
  std::size_t output_count_ = 0;
  double unvisited_value_ = 0;
  std::vector<double> value_;  ///< By node: the gain of its best input.
};

/// The chance that a run goes on after a step, as `runs` suggest it. A run that met an absorbing output or
/// the limit on its length did not choose to end.
double estimate_discount(const RunStore& runs, const Alphabet& alphabet, Absorbing absorbing,
                         std::size_t length_limit);

}  // namespace assay

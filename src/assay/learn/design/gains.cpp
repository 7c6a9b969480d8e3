#include "assay/learn/design/gains.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace assay {
namespace {

/// The discount starts from one imagined run of this many steps, which is all it has without recorded runs.
constexpr double prior_run_length = 20;
/// The paper knows the outputs beforehand. Here each new one would change every gain, so the count keeps
/// this share in reserve, and the whole tree is seldom worked out again.
constexpr double spare_outputs = 1.0 / 16;

/// With Dirichlet counts a that sum to A, one more output is expected to lower the entropy of the mean by
/// (sum of term(a) - term(A)) / (A (A + 1)). Unlike a difference of entropies, this keeps its digits.
double term(double count) {
  return count * (count + 1) * std::log1p(1 / count);
}

double expected_fall(double terms, double total) {
  return (terms - term(total)) / (total * (total + 1));
}

}  // namespace

TreeGains::TreeGains(const Alphabet& alphabet, double discount, Absorbing absorbing)
    : alphabet_(alphabet), discount_(discount), absorbing_(std::move(absorbing)) {}

void TreeGains::add(RunView run) {
  absorbing_.update(alphabet_);
  run.steps = run.steps.first(absorbing_.steps_until_absorbed(run, alphabet_));
  const std::vector<NodeId> path = tree_.add(run);
  value_.resize(tree_.size());
  if (alphabet_.outputs.size() <= output_count_) {
    for (const NodeId node : std::views::reverse(path)) value_[node] = value_of(node);
    return;
  }
  output_count_ = static_cast<std::size_t>(alphabet_.outputs.size() * (1 + spare_outputs));
  unvisited_value_ = expected_fall(output_count_ * term(1), output_count_) / (1 - discount_);
  for (std::size_t node = tree_.size(); --node > 0;) value_[node] = value_of(NodeId(node));
}

std::vector<double> TreeGains::gains(NodeId node) const {
  const auto total = [&](Gain gain) { return gain.rest + gain.again * value_[node]; };
  std::vector<double> gains(alphabet_.inputs.size(), total(gain_of({})));
  for (auto row = tree_.row_from(tree_[node].first_child); row.total > 0; row = tree_.row_from(row.last)) {
    gains[tree_[row.first].step.input] = total(gain_of(row));
  }
  return gains;
}

TreeGains::Gain TreeGains::gain_of(const PrefixTree::Row& row) const {
  double unvisited = output_count_ - 1;
  double refusals = 1;
  double terms = 0;
  double future = 0;
  for (NodeId child = row.first; child != row.last; child = tree_[child].next_sibling) {
    const double count = tree_[child].count + 1;
    if (tree_[child].step.output == disabled_output) {
      refusals = count;
      continue;
    }
    --unvisited;
    terms += term(count);
    future += count * value_[child];
  }
  terms += term(refusals) + unvisited * term(1);
  future += unvisited * unvisited_value_;
  const double total = output_count_ + row.total;
  return {expected_fall(terms, total) + discount_ * future / total, discount_ * refusals / total};
}

double TreeGains::value_of(NodeId node) const {
  if (absorbing_[tree_[node].step.output]) return 0;
  double best = 0;
  std::size_t tried = 0;
  for (auto row = tree_.row_from(tree_[node].first_child); row.total > 0; row = tree_.row_from(row.last)) {
    best = std::max(best, gain_of(row).if_best());
    ++tried;
  }
  return tried < alphabet_.inputs.size() ? std::max(best, unvisited_value_) : best;
}

double estimate_discount(const RunStore& runs, const Alphabet& alphabet, Absorbing absorbing,
                         std::size_t length_limit) {
  absorbing.update(alphabet);
  double went_on = prior_run_length - 1;
  double ended = 1;
  for (std::size_t index = 0; index < runs.run_count(); ++index) {
    const RunView run = runs[index];
    const std::size_t steps = absorbing.steps_until_absorbed(run, alphabet);
    if (steps == 0) continue;
    went_on += steps - 1;
    if (steps != length_limit && !absorbing[run.steps[steps - 1].output]) ++ended;
  }
  return went_on / (went_on + ended);
}

}  // namespace assay

#include <cmath>
#include <utility>

#include "assay/learn/evidence/search.hpp"
#include "assay/learn/learner.hpp"
#include "assay/learn/posterior/dwells.hpp"
#include "assay/learn/posterior/twins.hpp"

namespace assay {
namespace {

using evidence::EdgeId;
using evidence::Folding;
using evidence::Search;

/// Much new data is taken in by stages, so that most mistakes are mended while that is cheap.
constexpr std::size_t first_stage = 4000;
constexpr std::size_t stage_growth = 6;
constexpr std::size_t first_review = 500;
constexpr double restart_growth = 1.2;
/// Clonings come as the data grows by the first factor. Past so many steps, one that gained few nats puts off
/// the next by the second.
constexpr double review_growth = 1.4;
constexpr double idle_growth = 4;
constexpr std::size_t young_steps = 10'000;
constexpr double paying_review = 20;
/// A review clones the graph until that fails to gain so many nats. The last one tries harder, if it is
/// cheap.
constexpr double paying_round = 5;
constexpr std::size_t most_rounds = 2;
constexpr std::size_t most_last_rounds = 10;
constexpr int last_failures = 4;
constexpr std::size_t cheap_review_steps = 50'000;
/// The rounds of one review go over no more steps than this, though the last review always gets two.
constexpr std::size_t cloned_steps = 70'000;
constexpr std::size_t last_cloned_steps = 500'000;

/// Numbers the states breadth first.
Hypothesis hypothesis_of(const Search& search, std::size_t input_count) {
  const Folding& folding = search.folding();
  Hypothesis hypothesis{.input_count = input_count};
  std::vector<StateId> number(folding.state_count());
  std::vector<StateId> order;
  const auto copy = [&](EdgeId id) {
    const Folding::Edge& edge = folding[id];
    if (!number[edge.to].exists()) {
      number[edge.to] = StateId(order.size());
      order.push_back(edge.to);
    }
    return Hypothesis::Edge{edge.step.output, number[edge.to], edge.count, search.doubt(id)};
  };

  for (const Folding::Exit& exit : folding.row(0).exits) hypothesis.starts.push_back(copy(exit.edge));
  std::vector<Hypothesis::Edge> outcomes;
  for (; hypothesis.state_count < order.size(); ++hypothesis.state_count) {
    for (const InputId input : hypothesis.inputs()) {
      const Folding::Row& row = folding.row(order[hypothesis.state_count], input);
      outcomes.clear();
      for (const Folding::Exit& exit : row.exits) {
        if (folding[exit.edge].count > 0 && exit.output != disabled_output)
          outcomes.push_back(copy(exit.edge));
      }
      hypothesis.add_row(outcomes, folding.refusals(row));
    }
  }
  return hypothesis;
}

/// The nats that it takes to write down the graph, and the runs given the graph. It charges more for a state
/// than the search's own score does.
double description_length(const Hypothesis& hypothesis, std::size_t output_count) {
  double length = hypothesis.edges.size() * std::log(1.0 * hypothesis.state_count * output_count) / 2;
  for (const Hypothesis::Row& row : hypothesis.rows) {
    for (const Hypothesis::Edge& edge : hypothesis.edges_of(row))
      length += edge.count * std::log(1.0 * row.total / edge.count);
    if (row.total > 0) length += (row.edge_indices().size() - 1) * std::log(row.total) / 2;
    if (row.total > 0 && row.refusals > 0) length += std::min(row.total, row.refusals);
  }
  return length;
}

class EvidenceMerger final : public Merger {
 public:
  explicit EvidenceMerger(Reviews reviews)
      : reviews_(reviews), next_review_(reviews == Reviews::never ? SIZE_MAX : first_review) {}

  Hypothesis merge(const RunStore& runs, const Alphabet& alphabet) override {
    if (!search_ || input_count_ != alphabet.inputs.size()) {
      input_count_ = alphabet.inputs.size();
      search_ = std::make_unique<Search>(input_count_);
      runs_learned_ = 0;
    }
    while (runs_learned_ < runs.run_count()) {
      const std::size_t most = std::max(first_stage, stage_growth * runs.position(runs_learned_));
      std::size_t end = runs.step_count();
      while (end > most) end /= stage_growth;
      do ++runs_learned_;
      while (runs.position(runs_learned_) < end);
      search_->learn(runs.tape(), runs.position(runs_learned_));
    }
    if (runs.step_count() >= next_review_) {
      if (reviews_ == Reviews::by_restarts) {
        restart(runs, alphabet.outputs.size());
      } else {
        clone(runs);
      }
    }
    return hypothesis_of(*search_, input_count_);
  }

  void wind_up() override {
    if (!std::exchange(is_winding_up_, true) && reviews_ == Reviews::by_cloning) next_review_ = 0;
  }

  Hypothesis finalise(const Hypothesis& hypothesis, const RunStore& runs) const override {
    return with_twins(with_dwells(hypothesis, tally_dwells(hypothesis, runs)), runs);
  }

 private:
  void restart(const RunStore& runs, std::size_t output_count) {
    next_review_ = static_cast<std::size_t>(runs.step_count() * restart_growth);
    auto fresh = std::make_unique<Search>(input_count_);
    fresh->learn(runs.tape(), runs.step_count());
    const auto length = [&](const Search& search) {
      return description_length(hypothesis_of(search, input_count_), output_count);
    };
    if (length(*fresh) < length(*search_)) search_ = std::move(fresh);
  }

  void clone(const RunStore& runs) {
    const std::size_t steps = runs.step_count();
    const double before = search_->log_posterior();
    search_->polish();
    Random random(steps);
    int failures_left = is_winding_up_ && steps < cheap_review_steps ? last_failures : 1;
    const std::size_t rounds = is_winding_up_
                                   ? std::clamp<std::size_t>(last_cloned_steps / steps, 2, most_last_rounds)
                                   : std::min(cloned_steps / steps, most_rounds);
    bool do_counters_pay = true;
    for (std::size_t round = 0; round < rounds && failures_left > 0; ++round) {
      if (do_counters_pay) {
        const auto counter = find_counter(hypothesis_of(*search_, input_count_), runs, random);
        do_counters_pay = counter && try_clones(random, counter->counted) >= paying_round;
      }
      if (!do_counters_pay && try_clones(random, {}) < paying_round) --failures_left;
    }
    const bool is_idle = search_->log_posterior() < before + paying_review && steps > young_steps;
    const double growth = is_idle ? idle_growth : review_growth;
    next_review_ = is_winding_up_ ? SIZE_MAX : static_cast<std::size_t>(steps * growth);
    if (is_winding_up_) search_->wind_up();
  }

  /// Keeps a graph of clones if it is better, and returns by how much it was.
  double try_clones(Random& random, std::optional<Counted> counted) {
    const Folding& folding = search_->folding();
    auto other = std::make_unique<Search>(folding, fit_clones(folding, random, counted));
    other->polish();
    const double gain = other->log_posterior() - search_->log_posterior();
    if (gain > 0) search_ = std::move(other);
    return gain;
  }

  std::unique_ptr<Search> search_;
  std::size_t input_count_ = 0;
  std::size_t runs_learned_ = 0;
  Reviews reviews_;
  std::size_t next_review_;
  bool is_winding_up_ = false;
};

}  // namespace

std::unique_ptr<Merger> evidence_merger(Reviews reviews) {
  return std::make_unique<EvidenceMerger>(reviews);
}

}  // namespace assay

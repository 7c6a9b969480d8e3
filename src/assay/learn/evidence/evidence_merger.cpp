#include <cmath>

#include "assay/learn/evidence/search.hpp"
#include "assay/learn/learner.hpp"

namespace assay {
namespace {

using evidence::EdgeId;
using evidence::Folding;
using evidence::Search;

/// Much new data is taken in by stages, so that most mistakes are mended while that is cheap.
constexpr std::size_t first_stage = 4000;
constexpr std::size_t stage_growth = 6;
constexpr std::size_t first_restart = 500;
/// Past so many steps restarts are dear, and after one that gained little the next waits for this growth.
constexpr std::size_t cheap_restart_steps = 10'000;
constexpr double paying_gain = 20;
constexpr std::size_t idle_growth = 5;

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
  for (; hypothesis.state_count < order.size(); ++hypothesis.state_count) {
    for (const InputId input : hypothesis.inputs()) {
      Hypothesis::Row row{.first_edge = static_cast<std::uint32_t>(hypothesis.edges.size())};
      for (const Folding::Exit& exit : folding.row(order[hypothesis.state_count], input).exits) {
        const std::uint32_t count = folding[exit.edge].count;
        (exit.output == disabled_output ? row.refusals : row.total) += count;
        if (count > 0 && exit.output != disabled_output) hypothesis.edges.push_back(copy(exit.edge));
      }
      row.last_edge = static_cast<std::uint32_t>(hypothesis.edges.size());
      hypothesis.rows.push_back(row);
    }
  }
  return hypothesis;
}

/// The nats that it takes to write down the graph, and the runs given the graph. Unlike a search's own score,
/// it means the same for any two.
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
  explicit EvidenceMerger(Restarts restarts)
      : restarts_(restarts), next_restart_(restarts == Restarts::never ? SIZE_MAX : first_restart) {}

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
    Hypothesis hypothesis = hypothesis_of(*search_, input_count_);
    if (runs.step_count() < next_restart_) return hypothesis;

    next_restart_ = runs.step_count() * 6 / 5;
    auto fresh = std::make_unique<Search>(input_count_);
    fresh->learn(runs.tape(), runs.position(runs_learned_));
    Hypothesis other = hypothesis_of(*fresh, input_count_);
    const std::size_t outputs = alphabet.outputs.size();
    const double gain = description_length(hypothesis, outputs) - description_length(other, outputs);
    if (restarts_ == Restarts::while_they_pay && gain < paying_gain &&
        runs.step_count() > cheap_restart_steps)
      next_restart_ = runs.step_count() * idle_growth;
    if (gain <= 0) return hypothesis;
    search_ = std::move(fresh);
    return other;
  }

  void wind_up() override {
    if (search_) search_->wind_up();
    if (restarts_ == Restarts::while_they_pay) next_restart_ = SIZE_MAX;
  }

 private:
  std::unique_ptr<Search> search_;
  std::size_t input_count_ = 0;
  std::size_t runs_learned_ = 0;
  Restarts restarts_;
  std::size_t next_restart_;
};

}  // namespace

std::unique_ptr<Merger> evidence_merger(Restarts restarts) {
  return std::make_unique<EvidenceMerger>(restarts);
}

}  // namespace assay

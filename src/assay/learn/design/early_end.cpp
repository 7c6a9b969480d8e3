#include "assay/learn/design/early_end.hpp"

#include <map>

namespace assay {
namespace {

class EarlyEnd final : public Design {
 public:
  EarlyEnd(std::unique_ptr<Design> design, Absorbing absorbing)
      : design_(std::move(design)), absorbing_(std::move(absorbing)) {}

  std::vector<Experiment> plan(Learner& learner, const BatchSize& size, Random& random) override {
    absorbing_.update(learner.alphabet());
    std::vector<Experiment> batch = design_->plan(learner, size, random);
    std::map<std::shared_ptr<const Strategy>, std::shared_ptr<Strategy>> copies;
    for (Experiment& experiment : batch) {
      std::shared_ptr<Strategy>& copy = copies[experiment.strategy];
      if (!copy) {
        copy = std::make_shared<Strategy>(*experiment.strategy);
        copy->alphabet = learner.alphabet();
        end_when_absorbed(*copy, absorbing_);
      }
      experiment.strategy = copy;
    }
    return batch;
  }

 private:
  std::unique_ptr<Design> design_;
  Absorbing absorbing_;
};

}  // namespace

void end_when_absorbed(Strategy& strategy, const Absorbing& absorbing) {
  const MemoryId end(strategy.memories.size());
  strategy.memories.emplace_back();
  for (Strategy::Memory& memory : strategy.memories) {
    std::erase_if(memory.edges, [&](const Strategy::Edge& edge) { return absorbing[edge.step.output]; });
  }
  for (auto* by_output : {&strategy.start, &strategy.recovery}) {
    by_output->resize(strategy.alphabet.outputs.size());
    for (const OutputId output : strategy.alphabet.outputs.ids()) {
      if (absorbing[output]) (*by_output)[output] = end;
    }
  }
}

std::unique_ptr<Design> ending_when_absorbed(std::unique_ptr<Design> design, Absorbing absorbing) {
  return std::make_unique<EarlyEnd>(std::move(design), std::move(absorbing));
}

}  // namespace assay

#include "assay/blackbox/search/closed_walks.hpp"

#include <algorithm>
#include <map>

#include "assay/blackbox/constants.hpp"

namespace assay::blackbox {
namespace {

/// By choice. Inputs with the same likeliest reply and successor share one weight.
std::vector<double> appeal_of_choices(const ProductMdp& product, const Routes& routes) {
  constexpr double weight_of_moving = 3;
  const Mdp& mdp = product.mdp();
  std::vector<double> appeal(mdp.choice_count());
  for (const StateId state : routes.order) {
    std::map<std::pair<StateId, OutputId>, std::vector<ChoiceId>> alike;
    for (const ChoiceId choice : mdp.choices(state)) {
      const StateId next = routes.after[choice].state;
      if (next.exists() && !product.is_final[next])
        alike[{next, routes.after[choice].output}].push_back(choice);
    }
    double total = 0;
    for (const auto& [effect, choices] : alike) {
      const double weight = effect.first == state ? 1 : weight_of_moving;
      total += weight;
      for (const ChoiceId choice : choices) appeal[choice] = weight / static_cast<double>(choices.size());
    }
    for (const ChoiceId choice : mdp.choices(state))
      appeal[choice] *= total > 0 ? routes.after[choice].chance / total : 0;
  }
  return appeal;
}

class ClosedWalks {
 public:
  ClosedWalks(const ProductMdp& product, const Routes& routes)
      : product_(product),
        routes_(routes),
        appeal_(appeal_of_choices(product, routes)),
        is_done_(product.mdp().state_count()),
        least_appeal_(static_cast<double>(routes.order.size()) / most_sequences) {}

  std::vector<Cycle> likeliest(std::size_t most) && {
    for (const StateId origin : routes_.order) {
      origin_ = origin;
      if (routes_.to[origin].chance >= least_reach) extend(origin, 1);
      is_done_[origin] = true;
    }
    std::ranges::stable_sort(found_, std::greater(), &Walk::appeal);
    std::vector<Cycle> cycles;
    for (Walk& walk : std::span(found_).first(std::min(most, found_.size())))
      cycles.push_back(std::move(walk.cycle));
    return cycles;
  }

 private:
  struct Walk {
    Cycle cycle;
    double appeal = 0;
  };

  void extend(StateId state, double appeal) {
    if (state == origin_ && taken_.size() > 2) {
      Walk& walk = found_.emplace_back(Cycle{origin_}, appeal);
      for (const ChoiceId choice : taken_) walk.cycle.word.push_back(product_.input[choice]);
    }
    if (taken_.size() == longest_cycle) return;
    for (const ChoiceId choice : product_.mdp().choices(state)) {
      const StateId next = routes_.after[choice].state;
      // Of a walk's rotations, only one starts with the first of its choices in the origin.
      const bool is_rotation = state == origin_ && !taken_.empty() && choice < taken_.front();
      if (appeal * appeal_[choice] < least_appeal_ || is_done_[next] || is_rotation ||
          std::ranges::contains(taken_, choice))
        continue;
      taken_.push_back(choice);
      extend(next, appeal * appeal_[choice]);
      taken_.pop_back();
    }
  }

  const ProductMdp& product_;
  const Routes& routes_;
  std::vector<double> appeal_;
  std::vector<bool> is_done_;
  double least_appeal_;  ///< It bounds the work.
  StateId origin_;
  std::vector<ChoiceId> taken_;
  std::vector<Walk> found_;
};

}  // namespace

std::vector<Cycle> closed_walks(const ProductMdp& product, const Routes& routes, std::size_t most) {
  return ClosedWalks(product, routes).likeliest(most);
}

}  // namespace assay::blackbox

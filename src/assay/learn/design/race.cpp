#include "assay/learn/design/race.hpp"

#include <algorithm>
#include <ranges>

#include "assay/learn/influence.hpp"
#include "assay/learn/silent/contenders.hpp"

namespace assay {
namespace {

/// In standard errors. The routine with the most hope is played, while it is within reach of the graph's
/// strategy.
constexpr double hoped_errors = 2;
constexpr double routine_reach = 1.5;
constexpr double graph_reach = 1;

}  // namespace

double race_routines(BatchPlan& plan, const Questions& questions, double share) {
  if (questions.queries.empty()) return 0;
  const std::optional<Silence> silence = find_silence(plan.hypothesis, plan.alphabet.outputs.size());
  if (!silence) return 0;
  const double each = share / questions.queries.size();
  double taken = 0;
  for (const auto& query : questions.queries) {
    const auto contenders = race_for(*query, plan.hypothesis, *silence, plan.runs, plan.alphabet).contenders;
    if (contenders.size() < 2) continue;
    const auto gain = [&](const Contender& contender, double errors) {
      return sign_of(*query) * contender.earned + errors * contender.error;
    };
    const Contender& hopeful = *std::ranges::max_element(
        contenders | std::views::drop(1), {}, [&](const Contender& one) { return gain(one, hoped_errors); });
    if (gain(hopeful, routine_reach) < gain(contenders[0], -graph_reach)) continue;
    plan.add(strategy_of(hopeful.graph, plan.alphabet, hopeful.objective, hopeful.solution),
             influence(hopeful.graph, hopeful.objective, hopeful.solution).steps, each);
    taken += each;
  }
  return taken;
}

}  // namespace assay

#include "assay/blackbox/model/anomaly.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/blackbox/constants.hpp"
#include "assay/blackbox/model/play.hpp"
#include "assay/stats/betting.hpp"

namespace assay::blackbox {
namespace {

/// A model that expects every wait to end gives all steps the same value. A stall shows against one in which
/// each step of waiting gains a little.
ValueFunction values_with_impatience(const ProductMdp& product) {
  constexpr double discount = 1 - 2.0 / least_stall;
  std::vector<double> reward;
  std::vector<double> payoff;
  for (const StateId state : product.mdp().states()) {
    payoff.push_back(product.values.at(0)[state]);
    const double gain = product.is_waiting[state] ? product.range.upper : payoff.back();
    reward.insert(reward.end(), product.mdp().choices(state).size(), (1 - discount) * gain);
  }
  const Plan plan =
      maximise({product.mdp(), 2 * least_stall, reward, payoff, discount}, Stopping::at_horizon);
  ValueFunction values(payoff.size(), 0);
  std::copy_n(plan.values.at(0), payoff.size(), values.at(0));
  return values;
}

/// Scores added up over some steps. Their mean is 0 if the model is right.
struct Deviation {
  double sum = 0;
  double variance = 0;

  void operator+=(Deviation other) {
    sum += other.sum;
    variance += other.variance;
  }
};

/// What the runs did in one context.
struct Sightings {
  double count = 0;
  Deviation own;   ///< Of its last step.
  Deviation rest;  ///< Of what followed its first sighting in each run.
  double greatest_rest = 0;
  std::uint32_t latest_run = UINT32_MAX;
};

/// Grows contexts backwards one step at a time, and keeps the most surprising few of each length. Only steps
/// that were really taken are looked at, so long contexts cost no more than short ones.
class BeamSearch {
 public:
  BeamSearch(const ProductMdp& product, const Paths& paths, const Scores& scores)
      : product_(product),
        moves_(paths.all()),
        scores_(scores),
        largest_score_(std::ranges::max(scores.of_transition)) {
    std::map<Step, std::uint32_t> kinds;
    for (const ChoiceId choice : Indices<ChoiceId>{0, product.mdp().choice_count()}) {
      for (const std::size_t transition : product.mdp().transitions(choice)) {
        const Hypothesis::Edge* const edge = product.edge(transition);
        const Step step{product.input[choice], edge == nullptr ? OutputId() : edge->output};
        kind_of_.push_back(kinds.try_emplace(step, kinds.size()).first->second);
      }
    }
    kind_count_ = kinds.size();
    rest_.resize(moves_.size());
    for (std::size_t run = 0; run < paths.size(); ++run) {
      const std::size_t first = run_of_.size();
      run_of_.insert(run_of_.end(), paths[run].size(), run);
      Deviation rest;
      for (std::size_t at = run_of_.size(); at-- > first; rest += deviation_at(at)) rest_[at] = rest;
      total_variance_ += rest.variance;
    }
  }

  std::optional<Anomaly> run() && {
    Context all;
    for (std::uint32_t at = 0; at < moves_.size(); ++at) all.ends.push_back(at);
    std::vector<Context> beam;
    for (const Key key : {Key::input, Key::row, Key::step}) grow(all, key, beam);
    // No single step is a surprise to a model that was fitted to it, so all of them are followed up.
    for (std::size_t length = 1; !beam.empty(); ++length) {
      std::vector<Context> longer;
      for (const Context& context : beam) {
        if (length == longest_context) break;
        for (const Key key : {Key::input, Key::step}) grow(context, key, longer);
      }
      beam = std::move(longer);
      if (beam.size() <= beam_width) continue;
      std::ranges::partial_sort(beam, beam.begin() + beam_width, std::greater(), &Context::merit);
      beam.resize(beam_width);
    }
    return std::move(strongest_);
  }

 private:
  static constexpr std::size_t beam_width = 6;
  enum class Key { input, row, step };

  struct Context {
    Anomaly anomaly;
    std::vector<std::uint32_t> ends;  ///< The moves that are its last step.
    double penalty = 0;               ///< The log of how many contexts it is one of.
    double merit = 0;
    double variance_of_rows = 0;  ///< Of all steps like its last.
  };

  Deviation deviation_at(std::size_t at) const {
    return {scores_.of_transition[moves_[at].transition], scores_.variance[moves_[at].choice]};
  }

  std::size_t key_of(const Move& move, Key key) const {
    if (key == Key::step) return kind_of_[move.transition];
    return key == Key::input ? std::size_t{product_.input[move.choice]}
                             : product_.objective.model_choice[move.choice];
  }

  /// Adds the contexts that are `context` with one more step before it.
  void grow(const Context& context, Key key, std::vector<Context>& grown) {
    const std::size_t back = context.anomaly.steps.size();
    const Hypothesis& hypothesis = product_.hypothesis;
    std::vector<Sightings> by_key(key == Key::input ? hypothesis.input_count
                                  : key == Key::row ? hypothesis.rows.size()
                                                    : kind_count_);
    const auto has_room = [&](std::uint32_t end) {
      return end >= back && run_of_[end - back] == run_of_[end];
    };
    for (const std::uint32_t end : context.ends) {
      if (!has_room(end)) continue;
      Sightings& those = by_key[key_of(moves_[end - back], key)];
      ++those.count;
      those.own += deviation_at(end);
      if (std::exchange(those.latest_run, run_of_[end]) == run_of_[end]) continue;
      those.rest += rest_[end];
      those.greatest_rest = std::max(those.greatest_rest, rest_[end].sum);
    }

    const auto seen = std::ranges::count_if(by_key, [](const Sightings& those) { return those.count > 0; });
    const double penalty = context.penalty + std::log(2.0 * static_cast<double>(seen));
    std::vector<std::size_t> place(by_key.size(), SIZE_MAX);
    const std::size_t first = grown.size();
    for (std::size_t at = 0; at < by_key.size(); ++at) {
      const Sightings& those = by_key[at];
      const bool is_promising =
          those.own.sum > 0 || those.rest.sum > those.greatest_rest || (back == 0 && those.own.variance > 0);
      if (those.count < 2 || !is_promising) continue;
      place[at] = grown.size();
      grown.push_back(
          {context.anomaly, {}, penalty, 0, back == 0 ? those.own.variance : context.variance_of_rows});
    }
    for (const std::uint32_t end : context.ends) {
      if (!has_room(end)) continue;
      if (const std::size_t at = place[key_of(moves_[end - back], key)]; at != SIZE_MAX)
        grown[at].ends.push_back(end);
    }
    for (Context& longer : std::span(grown).subspan(first)) {
      const Move& move = moves_[longer.ends.front() - back];
      const OutputId output = key == Key::step ? product_.edge(move.transition)->output : OutputId();
      longer.anomaly.steps.insert(longer.anomaly.steps.begin(), {product_.input[move.choice], output});
      if (key == Key::row) longer.anomaly.state = product_.objective.model_state[move.from];
      weigh(longer, by_key[key_of(move, key)]);
    }
  }

  /// The model's frequencies include these very steps, so only part of their variance is free.
  double surprise_of(double sum, double variance, double variance_of_all) const {
    return surprise(sum, variance * (1 - variance / variance_of_all), largest_score_);
  }

  void weigh(Context& context, const Sightings& those) {
    const Anomaly& anomaly = context.anomaly;
    const bool own_tells = anomaly.steps.size() > 1 && !anomaly.steps.back().output.exists();
    const double own =
        own_tells ? surprise_of(those.own.sum, those.own.variance, context.variance_of_rows) : 0;
    // One run that got stuck would blame whatever it happened to do before.
    const double rest =
        surprise_of(those.rest.sum - those.greatest_rest, those.rest.variance, total_variance_);
    context.merit = std::max(own, rest) - context.penalty;
    if (context.merit <= most_merit_) return;
    // The variance of a risk is about the number of mishaps to expect.
    const Deviation deviation = rest > own ? those.rest : those.own;
    const bool is_significant = context.merit > splitting_evidence;
    if (!is_significant && deviation.sum * largest_score_ < (least_odds_factor - 1) * deviation.variance)
      return;

    const double visits =
        std::max(1.0, 1.0 * product_.objective.horizon.value_or(hidden_state_horizon) / anomaly.steps.size());
    const double reach = deviation.sum * visits / those.count;
    const double room = product_.range.upper - product_.best_gain;
    // Where the model leaves nothing more to gain, any anomaly may be what makes it so hopeful.
    if (reach * room < notable_share * std::min(product_.slack(product_.best_gain), room)) return;
    most_merit_ = context.merit;
    strongest_ = anomaly;
    strongest_->is_lasting = rest > own;
    strongest_->is_significant = is_significant;
  }

  const ProductMdp& product_;
  std::span<const Move> moves_;
  const Scores& scores_;
  double largest_score_;
  std::vector<std::uint32_t> kind_of_;  ///< By transition: a number for its input and output.
  std::size_t kind_count_ = 0;
  std::vector<std::uint32_t> run_of_;  ///< By move, as is the next.
  std::vector<Deviation> rest_;
  double total_variance_ = 0;
  double most_merit_ = suspecting_evidence;
  std::optional<Anomaly> strongest_;
};

}  // namespace

std::optional<Anomaly> strongest_anomaly(const ProductMdp& product, const Paths& paths) {
  const bool may_stall = !product.objective.horizon && product.can_wait();
  const Scores scores(product, may_stall ? values_with_impatience(product) : product.values,
                      product.range.upper);
  if (std::ranges::max(scores.variance) == 0) return std::nullopt;
  return BeamSearch(product, paths, scores).run();
}

}  // namespace assay::blackbox

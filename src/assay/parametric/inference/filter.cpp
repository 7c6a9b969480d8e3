#include "assay/parametric/inference/filter.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

/// A phrase's matrix costs as much as this many passes over its last step.
constexpr std::size_t most_matrix_rows = 6;
/// The probability of a longer one could underflow.
constexpr std::size_t longest_phrase = 16;
constexpr double least_unscaled = 1e-50;

}  // namespace

/// The forward algorithm for several sets of probabilities, side by side.
template <std::size_t lanes>
class Stretches::Pass {
 public:
  using Lanes = std::array<double, lanes>;

  /// `weight` gives the probabilities of a way that has a choice.
  Pass(const Stretches& stretches, auto weight) : stretches_(stretches) {
    // One block for each thread: allocating it would take as long as the pass.
    thread_local std::vector<Lanes> memory;
    memory.assign(stretches.ways_.size() + stretches.cells_ + 2 * stretches.widest_, Lanes{});
    weights_ = memory.data();
    cells_ = weights_ + stretches.ways_.size();
    now_ = cells_ + stretches.cells_;
    next_ = now_ + stretches.widest_;
    now_[0].fill(1);
    for (std::size_t way = 0; way < stretches.ways_.size(); ++way)
      weights_[way] = stretches.ways_[way].choice.exists() ? weight(stretches.ways_[way]) : now_[0];
    for (const Phrase& phrase : stretches.phrases_) fill_matrix(phrase);
  }

  /// The logarithm of the probability of the tokens from `first` up to `last`.
  Lanes log_probability(std::size_t first, std::size_t last) {
    Lanes logs{};
    now_[0].fill(1);
    for (const Token token : std::span(stretches_.tokens_).subspan(first, last - first)) {
      const Phrase& phrase = stretches_.phrases_[token.phrase];
      Lanes total{};
      if (phrase.rows == 0) {
        std::fill_n(next_, phrase.columns, Lanes{});
        take_step(phrase, now_, next_);
      }
      for (std::size_t column = 0; column < phrase.columns; ++column) {
        Lanes sum = phrase.rows == 0 ? next_[column] : Lanes{};
        for (std::size_t row = 0; row < phrase.rows; ++row)
          add_product(sum, now_[row], cells_[phrase.first_cell + row * phrase.columns + column]);
        next_[column] = sum;
        for (std::size_t lane = 0; lane < lanes; ++lane) total[lane] += sum[lane];
      }
      std::swap(now_, next_);
      if (token.ends_stretch) now_[0] = total;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        if (total[lane] >= least_unscaled) continue;
        logs[lane] += std::log(std::max(total[lane], 0.0));
        for (std::size_t column = 0; column < phrase.columns; ++column)
          now_[column][lane] = total[lane] > 0 ? now_[column][lane] / total[lane] : 1;
      }
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) logs[lane] += std::log(now_[0][lane]);
    return logs;
  }

 private:
  static void add_product(Lanes& sum, const Lanes one, const Lanes other) {
    for (std::size_t lane = 0; lane < lanes; ++lane) sum[lane] += one[lane] * other[lane];
  }

  void take_step(const Phrase& phrase, const Lanes* from, Lanes* to) const {
    const Lanes* weight = weights_ + phrase.first_weight;
    for (const SupportStep::Way& way : phrase.step->ways) add_product(to[way.to], from[way.from], *weight++);
  }

  void fill_matrix(const Phrase& phrase) {
    for (std::size_t row = 0; row < phrase.rows; ++row) {
      Lanes* const to = cells_ + phrase.first_cell + row * phrase.columns;
      if (phrase.shorter == nothing) {
        std::array<Lanes, most_matrix_rows> unit{};
        unit[row].fill(1);
        take_step(phrase, unit.data(), to);
      } else {
        const Phrase& shorter = stretches_.phrases_[phrase.shorter];
        take_step(phrase, cells_ + shorter.first_cell + row * shorter.columns, to);
      }
    }
  }

  const Stretches& stretches_;
  Lanes* weights_;
  Lanes* cells_;
  Lanes* now_;
  Lanes* next_;
};

void Stretches::add(const Stretch& stretch) {
  for (std::size_t at = 0; at < stretch.size();) {
    std::uint32_t phrase = nothing;
    for (const std::size_t end = std::min(stretch.size(), at + longest_phrase); at < end;) {
      const auto [longer, is_new] = longer_.try_emplace({phrase, stretch[at]});
      if (is_new) longer->second = add_phrase(phrase, *stretch[at]);
      phrase = longer->second;
      ++at;
      if (is_new || phrases_[phrase].rows == 0) break;
    }
    tokens_.push_back({phrase, at == stretch.size()});
  }
}

std::uint32_t Stretches::add_phrase(std::uint32_t shorter, const SupportStep& step) {
  const auto [first, is_new] = first_way_.try_emplace(&step, ways_.size());
  if (is_new) ways_.append_range(step.ways);
  const std::size_t rows = shorter == nothing ? step.from->size() : phrases_[shorter].rows;
  const Phrase& phrase = phrases_.emplace_back(shorter, first->second, &step,
                                               rows > most_matrix_rows ? 0 : rows, step.to->size(), cells_);
  cells_ += phrase.rows * phrase.columns;
  widest_ = std::max(widest_, step.to->size());
  return static_cast<std::uint32_t>(phrases_.size() - 1);
}

Stretches::Logs Stretches::log_probability(std::span<const double> values, std::size_t middle,
                                           std::size_t last) const {
  Pass<1> pass(*this, [&](const SupportStep::Way& way) {
    return std::array{values[model_->probability[way.transition]]};
  });
  return {pass.log_probability(0, middle)[0], pass.log_probability(middle, last)[0]};
}

Stretches::Tilts Stretches::log_ratios(std::span<const double> values, std::span<const Tilts> tilts) const {
  Pass<tilt_count + 1> pass(*this, [&](const SupportStep::Way& way) {
    Tilts mean{};
    for (const std::size_t other : model_->model.mdp.transitions(way.choice)) {
      const FunctionId function = model_->probability[other];
      for (std::size_t bet = 0; bet < tilt_count; ++bet) mean[bet] += values[function] * tilts[function][bet];
    }
    const FunctionId function = model_->probability[way.transition];
    std::array<double, tilt_count + 1> weights{};
    weights.fill(values[function]);
    for (std::size_t bet = 0; bet < tilt_count; ++bet)
      weights[bet] *= (1 + tilts[function][bet]) / (1 + mean[bet]);
    return weights;
  });
  const auto logs = pass.log_probability(0, size());
  Tilts ratios{};
  for (std::size_t bet = 0; bet < tilt_count; ++bet)
    ratios[bet] = std::isinf(logs.back()) ? HUGE_VAL : logs[bet] - logs.back();
  return ratios;
}

}  // namespace assay

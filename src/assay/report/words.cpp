#include "assay/report/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/formats/traces.hpp"
#include "assay/language/property.hpp"
#include "assay/model/counts.hpp"
#include "assay/report/numbers.hpp"

namespace assay {
namespace {

/// Rounded up to two significant digits.
std::size_t roughly(std::size_t count) {
  std::size_t unit = 1;
  while (count / unit >= 100) unit *= 10;
  return (count + unit - 1) / unit * unit;
}

/// What a property asks, as far as its outermost operator tells.
struct Question {
  explicit Question(const std::string& property) {
    try {
      const Expr tree = parse_property(property).tree;
      if (!is_quantitative(tree->op)) return;
      quantity = tree->op == Op::probability ? "probability" : "expected reward";
      if (tree->operands[0]->op == Op::long_run)
        quantity = tree->op == Op::probability ? "long-run share" : "long-run mean";
      if (tree->details->counts_time) quantity = "expected time";
      direction = tree->details->direction;
      if (tree->details->threshold) relation = tree->details->relation;
    } catch (const InputError&) {
      // It leans on its property file; the plain word "value" is still true of it.
      return;
    }
  }

  bool is_upper_limit() const { return relation == Op::less || relation == Op::less_equal; }
  /// Whether the strategy works for the requirement rather than against it, as in `Pmax>=0.5`.
  bool seeks_best() const { return direction && is_upper_limit() == (direction == Direction::minimum); }

  std::string_view quantity = "value";
  std::optional<Direction> direction;
  std::optional<Op> relation;
};

std::string_view relation_words(Op relation, bool is_met) {
  if (relation == Op::less) return is_met ? "below" : "as high as";
  if (relation == Op::less_equal) return is_met ? "at most" : "above";
  if (relation == Op::greater) return is_met ? "above" : "as low as";
  return is_met ? "at least" : "below";
}

std::string_view opening(const Question& question, const Findings& findings) {
  if (!findings.workload.empty())
    return findings.workload == "one input" ? "The" : "Under this workload, the";
  if (!findings.model) return findings.runs ? "Under this strategy, the" : "The";
  if (findings.model->is_chain) return "The";
  if (question.relation)
    return question.seeks_best() ? "With the best inputs, the" : "With the worst inputs, the";
  if (!question.direction) return "The";
  return question.direction == Direction::maximum ? "Over all strategies, the highest"
                                                  : "Over all strategies, the lowest";
}

void append_sentence(std::string& text, std::string_view sentence) {
  if (sentence.empty()) return;
  text.append(text.empty() ? "" : " ").append(sentence);
  if (!sentence.ends_with('.')) text += '.';
}

std::string thin_rows_phrase(const Model& model) {
  std::size_t thin = 0;
  for (const ChoiceId choice : Indices<ChoiceId>{0, model.mdp.choice_count()})
    thin += is_thin(model, choice) ? 1 : 0;
  if (thin == 0) return {};
  return fmt::format("; {} of its {} state-input pairs had fewer than {} tries", grouped(thin),
                     grouped(model.mdp.choice_count()), thin_row_count);
}

}  // namespace

std::string_view verdict_word(Verdict verdict) {
  if (verdict == Verdict::undecided) return "undecided";
  return verdict == Verdict::holds ? "holds" : "fails";
}

std::optional<Verdict> outcome(const Result& result) {
  if (result.verdict || !result.truth) return result.verdict;
  return *result.truth ? Verdict::holds : Verdict::fails;
}

const Result* featured_result(const Findings& findings) {
  const Result* first = nullptr;
  for (const Result& result : findings.results) {
    if (result.strategy && outcome(result) == Verdict::fails) return &result;
    if (result.strategy && first == nullptr) first = &result;
  }
  return first;
}

std::string verdict_sentence(const Result& result, const Findings& findings) {
  const auto verdict = outcome(result);
  if (!verdict) return {};
  const Question question(result.property);
  std::string finding;
  if (result.threshold && question.relation) {
    // One strategy is enough to break a limit, or to reach an aim.
    const bool is_met = verdict != Verdict::fails;
    finding = fmt::format("the {} {} {} {}", question.quantity,
                          findings.workload.empty() && is_met == question.seeks_best() ? "can be" : "is",
                          relation_words(*question.relation, is_met), *result.threshold);
  }
  if (verdict == Verdict::undecided)
    return fmt::format("It is not yet clear whether {}.",
                       finding.empty() ? "the requirement is met" : finding);
  return fmt::format("The requirement is {}met{}{}.", verdict == Verdict::holds ? "" : "not ",
                     finding.empty() ? "" : ": ", finding);
}

std::string value_figure(const Result& result) {
  std::string value = Figures(*result.estimate, result.threshold).value;
  const Question question(result.property);
  if (!result.truth || !result.threshold || !question.relation || value != rounded(*result.threshold))
    return value;
  const bool allows_equality = question.relation == Op::less_equal || question.relation == Op::greater_equal;
  if (*result.truth == allows_equality) return value;
  if (result.shortfall) return fmt::format("{} - {}", value, rounded(*result.shortfall, 3));
  return fmt::format("just {} {}", *result.truth == question.is_upper_limit() ? "below" : "above", value);
}

std::string value_sentence(const Result& result, const Findings& findings) {
  if (!result.estimate) return {};
  const Question question(result.property);
  if (std::isnan(result.estimate->value)) {
    const auto [value, lower, upper] = *result.estimate;
    if (!(lower <= upper)) return {};
    return fmt::format("{} {} lies between {} and {}.", opening(question, findings), question.quantity,
                       rounded(lower, 3), rounded(upper, 3));
  }
  const Figures figures(*result.estimate, result.threshold);
  const std::string interval = interval_phrase(figures, findings.confidence);
  // So wide an interval is not "about" any one value.
  const auto [value, lower, upper] = *result.estimate;
  if (findings.confidence && !interval.empty() &&
      (question.quantity == "probability" ? upper - lower > 0.5 : upper - lower > std::abs(value))) {
    return fmt::format("{} {} is not known closely ({}).", opening(question, findings), question.quantity,
                       interval);
  }
  std::string text = fmt::format("{} {} is {}{}", opening(question, findings), question.quantity,
                                 findings.confidence ? "about " : "", value_figure(result));
  if (!interval.empty()) text += fmt::format(" ({})", interval);
  return text + '.';
}

std::string grounds_sentence(const Result& result) {
  std::string text;
  append_sentence(text, result.reason);
  if (text.empty() && result.basis == Basis::reproduced)
    text = "Fresh runs showed this, with no assumption about the system's states.";
  if (text.empty() && result.basis == Basis::model) text = "This rests on the model.";
  if (result.further_steps)
    append_sentence(text, fmt::format("A verdict may take about {}",
                                      counted(roughly(*result.further_steps), "more step")));
  return text;
}

std::string_view strategy_title(const Result& result) {
  const Question question(result.property);
  if (!question.relation) return "Strategy";
  return question.seeks_best() ? "Best strategy" : "Worst strategy";
}

std::string_view example_title(const Result& result, const Findings& findings) {
  const bool is_black_box_verdict = result.verdict && findings.model && !findings.model->has_parameters;
  return is_black_box_verdict || !findings.runs ? "Example run" : "Example run in the model";
}

std::string risk_sentence(const Result& result) {
  std::vector<std::string> sources;
  for (const auto& [input, state, share] : result.risk_sources) {
    sources.push_back(fmt::format("{}{} ({:.0f}%)", input == chain_input ? "a step" : abridged(input),
                                  state.empty() ? "" : fmt::format(" after \"{}\"", abridged(state)),
                                  100 * share));
  }
  return sources.empty() ? "" : fmt::format("Where the risk comes from: {}.", joined(sources, ", "));
}

std::string quantiles_sentence(const MeasurementSummary& summary) {
  std::string text = fmt::format("{} in {}: mean {}", summary.name, counted(summary.count, "step"),
                                 rounded(summary.mean, 3));
  for (const auto& [share, value] : summary.quantiles) {
    if (share == 0.5 || share == 0.9 || share == 0.99)
      text += fmt::format(", {} at most {}", percent(share), rounded(value, 3));
  }
  return text + fmt::format(", all from {} to {}.", rounded(summary.quantiles.front().second, 3),
                            rounded(summary.quantiles.back().second, 3));
}

std::string regions_sentence(const Regions& regions) {
  const auto& [holds, fails, unknown] = regions.volume;
  return fmt::format("It holds on {} of the valid parameter space and fails on {}; {} is unknown.",
                     percent(holds), percent(fails), percent(unknown));
}

std::vector<std::string> region_ranges(const Regions& regions) {
  if (regions.parameters.size() != 1) return {};
  std::vector<RegionBox> boxes = regions.boxes;
  std::ranges::sort(boxes, {}, &RegionBox::lower);
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < boxes.size(); first = ++last) {
    while (last + 1 < boxes.size() && boxes[last + 1].verdict == boxes[last].verdict &&
           boxes[last + 1].lower == boxes[last].upper)
      ++last;
    if (boxes[first].verdict == Verdict::undecided) continue;
    ranges.push_back(fmt::format("{} from {} to {}: {}", regions.parameters[0],
                                 rounded(boxes[first].lower[0]), rounded(boxes[last].upper[0]),
                                 verdict_word(boxes[first].verdict)));
  }
  return ranges;
}

std::string model_sentence(const Model& model) {
  return fmt::format("The {}model has {} and {}{}.", model.counts.empty() ? "" : "learned ",
                     counted(model.mdp.state_count(), "state"),
                     counted(model.mdp.transition_count(), "transition"), thin_rows_phrase(model));
}

std::string fit_sentence(const Fit& fit) {
  const std::string runs = counted(fit.runs, "test run");
  std::string text = fmt::format("The log-likelihood of {} is {:.2f}.", runs, fit.log_likelihood);
  if (fit.ruled_out > 0) {
    text = fmt::format("The model rules out {} of {}, so the log-likelihood is minus infinity.",
                       grouped(fit.ruled_out), runs);
    append_sentence(text, "The first is " + fit.first_surprise);
    if (fit.untried > 0) {
      append_sentence(text,
                      "An input that the model never saw tried there accounts for " + grouped(fit.untried));
    }
    if (fit.ruled_out < fit.runs) {
      append_sentence(text, fmt::format("That of the other runs is {:.2f}", fit.log_likelihood));
    }
  }
  append_sentence(text, fmt::format("Smoothed, to compare models by, it is {:.2f}", fit.smoothed));
  return text;
}

std::string changes_sentence(const Findings& findings) {
  if (!findings.changes) return {};
  if (findings.changes->empty()) return "No change since the baseline was shown.";
  return fmt::format(
      "{} since the baseline. If the states learned from it are right, a false alarm has a chance of at most "
      "{}.",
      counted(findings.changes->size(), "change"), percent(1 - findings.confidence.value_or(0)));
}

std::string change_sentence(const Change& change) {
  const std::vector<std::string>& run = change.run;
  return fmt::format(R"("{}" after {} went from {:.3g}% of {} tries to {:.3g}% of {}.)", abridged(run.back()),
                     run.size() == 1 ? "a reset" : '"' + abridged(run[run.size() - 2]) + '"',
                     100 * change.before.value(), grouped(change.before.tries), 100 * change.after.value(),
                     grouped(change.after.tries));
}

std::string effort_sentence(const Findings& findings) {
  std::string text;
  if (findings.steps) {
    append_sentence(
        text,
        counted(*findings.steps, "step") + (findings.runs ? " in " + counted(*findings.runs, "run") : "") +
            (findings.cost ? ", at a cost of " + grouped(static_cast<std::size_t>(std::ceil(*findings.cost)))
                           : ""));
  }
  if (findings.model) append_sentence(text, model_sentence(*findings.model));
  return text;
}

}  // namespace assay

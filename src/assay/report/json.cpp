#include "assay/report/json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "assay/report/instructions.hpp"
#include "assay/report/words.hpp"

namespace assay {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t most_strategy_lines_in_json = 20;

void set(Json& object, const char* key, std::optional<double> number) {
  if (!number || std::isnan(*number)) return;
  if (std::isinf(*number)) {
    object[key] = *number > 0 ? "Infinity" : "-Infinity";
  } else {
    object[key] = *number;
  }
}

void set(Json& object, const char* value_key, const Estimate& estimate) {
  set(object, value_key, estimate.value);
  set(object, "lower", estimate.lower);
  set(object, "upper", estimate.upper);
}

std::string_view basis_word(Basis basis) {
  if (basis == Basis::sampled) return "sampled";
  return basis == Basis::reproduced ? "reproduced" : "model";
}

Json result_json(const Result& result) {
  Json object;
  object["property"] = result.property;
  if (!result.name.empty()) object["name"] = result.name;
  for (const auto& [name, value] : result.constants) {
    const bool is_whole = value == std::floor(value) && std::abs(value) <= INT32_MAX;
    object["constants"][name] = is_whole ? Json(static_cast<int>(value)) : Json(value);
  }
  if (!result.error.empty()) object["error"] = result.error;
  if (result.verdict) object["verdict"] = verdict_word(*result.verdict);
  if (result.basis) object["basis"] = basis_word(*result.basis);
  set(object, "p_holds", result.p_holds);
  set(object, "p_holds_error", result.p_holds_error);
  if (result.truth) object["value"] = *result.truth;
  if (result.estimate) set(object, result.truth ? "quantity" : "value", *result.estimate);
  set(object, "threshold", result.threshold);
  set(object, "shortfall", result.shortfall);
  if (!result.reason.empty()) object["reason"] = result.reason;
  if (result.further_steps) object["further_steps"] = *result.further_steps;
  if (const auto& tried = result.tried) {
    object["tried"] = {{"depth", tried->depth},
                       {"states", tried->states},
                       {"all_states", tried->all_states},
                       {"input_repeats", tried->input_repeats},
                       {"pair_repeats", tried->pair_repeats},
                       {"longest_run", tried->longest_run},
                       {"unseen_labels", tried->unseen_labels}};
  }
  if (result.strategy)
    object["strategy_in_words"] =
        instructions(*result.strategy, result.example_run, most_strategy_lines_in_json);
  if (!result.example_run.empty()) object["example_run"] = result.example_run;
  for (const auto& [steps, estimate] : result.history) {
    Json& point = object["history"].emplace_back();
    point["steps"] = steps;
    set(point, "value", estimate);
  }
  if (!result.likeliest_runs.empty()) object["likeliest_runs"] = result.likeliest_runs;
  for (const auto& [input, state, share] : result.risk_sources) {
    Json& source = object["risk_sources"].emplace_back();
    source["input"] = input;
    if (!state.empty()) source["after"] = state;
    source["share"] = share;
  }
  for (const auto& [steps, estimate] : result.periods) {
    Json& period = object["periods"].emplace_back();
    period["steps"] = steps;
    set(period, "value", estimate);
  }
  return object;
}

void set_measurements(Json& object, const MeasurementSummary& summary) {
  Json& own =
      summary.output.empty() ? object[summary.name] : object[summary.name]["by_output"][summary.output];
  own["count"] = summary.count;
  set(own, "mean", summary.mean);
  for (const auto& [share, value] : summary.quantiles) own["quantiles"][fmt::to_string(share)] = value;
}

void set_regions(Json& object, const Regions& regions) {
  Json& volume = object["volume"];
  volume["holds"] = regions.volume.holds;
  volume["fails"] = regions.volume.fails;
  volume["unknown"] = regions.volume.unknown;
  Json& boxes = object["regions"];
  boxes["parameters"] = regions.parameters;
  boxes["boxes"] = Json::array();
  for (const RegionBox& box : regions.boxes) {
    Json& entry = boxes["boxes"].emplace_back();
    entry["verdict"] = box.verdict == Verdict::undecided ? "unknown" : verdict_word(box.verdict);
    entry["lower"] = box.lower;
    entry["upper"] = box.upper;
  }
}

void set_fit(Json& object, const Fit& fit) {
  object["runs"] = fit.runs;
  object["ruled_out"] = fit.ruled_out;
  object["untried"] = fit.untried;
  set(object, "log_likelihood", fit.ruled_out > 0 ? -HUGE_VAL : fit.log_likelihood);
  set(object, "log_likelihood_of_rest", fit.log_likelihood);
  set(object, "smoothed_log_likelihood", fit.smoothed);
  if (fit.ruled_out > 0) object["first_ruled_out"] = fit.first_surprise;
}

Json change_json(const Change& change) {
  Json object;
  object["inputs"] = Json::array();
  for (std::size_t at = 1; at < change.run.size(); at += 2) object["inputs"].push_back(change.run[at]);
  object["output"] = change.run.back();
  object["before"] = change.before.value();
  object["after"] = change.after.value();
  object["tries_before"] = change.before.tries;
  object["tries_after"] = change.after.tries;
  object["run"] = change.run;
  return object;
}

}  // namespace

std::string findings_json(const Findings& findings) {
  Json object;
  if (findings.steps) object["steps"] = *findings.steps;
  if (findings.runs) object["runs"] = *findings.runs;
  if (findings.died > 0) object["died"] = findings.died;
  set(object, "cost", findings.cost);
  set(object, "confidence", findings.confidence);
  if (findings.model) {
    Json& model = object["model"];
    model["states"] = findings.model->mdp.state_count();
    model["choices"] = findings.model->mdp.choice_count();
    model["transitions"] = findings.model->mdp.transition_count();
  }
  if (!findings.workload.empty()) object["workload"] = findings.workload;
  object["results"] = Json::array();
  for (const Result& result : findings.results) object["results"].push_back(result_json(result));
  for (const auto& [name, estimate] : findings.parameters) set(object["parameters"][name], "mean", estimate);
  // Beside a posterior, regions are only the backdrop of a report.
  if (findings.regions && findings.parameters.empty()) set_regions(object, *findings.regions);
  for (const MeasurementSummary& summary : findings.measurements)
    set_measurements(object["measurements"], summary);
  if (findings.fit) set_fit(object["test"], *findings.fit);
  if (findings.changes) {
    object["changes"] = Json::array();
    for (const Change& change : *findings.changes) object["changes"].push_back(change_json(change));
  }
  if (!findings.notes.empty()) object["notes"] = findings.notes;
  // Pure ASCII, so that no symbol can steer a terminal.
  return object.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace assay

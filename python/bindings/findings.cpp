#include "assay/base/files.hpp"
#include "assay/formats/models.hpp"
#include "assay/formats/strategies.hpp"
#include "assay/model/output.hpp"
#include "assay/report/html.hpp"
#include "assay/report/instructions.hpp"
#include "assay/report/json.hpp"
#include "assay/report/text.hpp"
#include "bindings.hpp"

namespace assay::python {
namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// A strategy with more lines than this is for a program to read.
constexpr std::size_t most_strategy_lines = 50;

nb::list outputs_of(const Model& model) {
  nb::list outputs;
  for (const StateId state : model.mdp.states()) outputs.append(output_text(model, state));
  return outputs;
}

nb::dict starts_of(const Model& model) {
  nb::dict starts;
  for (const Start& start : model.starts) starts[nb::int_(std::size_t{start.state})] = start.probability;
  return starts;
}

nb::list transitions_of(const Model& model) {
  nb::list rows;
  for (const StateId state : model.mdp.states()) {
    for (const ChoiceId choice : model.mdp.choices(state)) {
      const InputId input = model.input[choice];
      const nb::object name = input.exists() ? nb::cast(model.alphabet.inputs[input]) : nb::none();
      for (const std::size_t at : model.mdp.transitions(choice)) {
        const nb::object count = model.counts.empty() ? nb::none() : nb::cast(model.counts[at]);
        rows.append(nb::make_tuple(std::size_t{state}, name, std::size_t{model.mdp.target[at]},
                                   model.mdp.probability[at], count));
      }
    }
  }
  return rows;
}

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_ro("is_chain", &Model::is_chain)
      .def("inputs", [](const Model& model) { return model.alphabet.inputs.names(); })
      .def("state_count", [](const Model& model) { return model.mdp.state_count(); })
      .def("outputs", outputs_of)
      .def("starts", starts_of)
      .def("transitions", transitions_of)
      .def("fragment", model_fragment, WithoutGil())
      .def(
          "save",
          [](const Model& model, const std::string& path) {
            write_model(path, model);
            return export_warnings(path, model);
          },
          WithoutGil());
}

void bind_strategy(nb::module_& module) {
  nb::class_<Strategy>(module, "Strategy")
      .def("words",
           [](const Strategy& strategy, const std::vector<std::string>& example_run) {
             return instructions(strategy, example_run, most_strategy_lines);
           })
      .def("save", [](const Strategy& strategy, const std::string& path) {
        write_whole(path, strategy_json(strategy));
      });
}

}  // namespace

void bind_findings(nb::module_& module) {
  bind_model(module);
  bind_strategy(module);
  nb::class_<Findings>(module, "Findings")
      .def("json", findings_json, WithoutGil())
      .def("text", findings_text, WithoutGil())
      .def("fragment", findings_fragment, WithoutGil())
      .def(
          "save_report",
          [](const Findings& findings, const std::string& path) {
            write_whole(path, findings_html(findings));
          },
          WithoutGil())
      .def(
          "model", [](const Findings& findings) { return findings.model.get(); },
          nb::rv_policy::reference_internal)
      .def(
          "strategy",
          [](const Findings& findings, std::size_t at) { return findings.results.at(at).strategy.get(); },
          nb::rv_policy::reference_internal);
}

}  // namespace assay::python

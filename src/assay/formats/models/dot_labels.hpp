#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "assay/formats/models/dot_graph.hpp"
#include "assay/formats/models/rows.hpp"

namespace assay {

bool is_start_marker(const DotNode& node);

/// What the labels of a graph mean. DOT does not say which kind of machine it holds, so they must show it.
class DotLabels {
 public:
  /// What an edge's label holds.
  enum class Form {
    chain,             ///< `0.5`
    mdp,               ///< `input:0.5`
    stochastic_mealy,  ///< `input/output:0.5`
    mealy,             ///< `input/output`
    moore,             ///< `input`, in a DFA too
  };

  struct Edge {
    std::string_view input;
    std::string_view output;
    std::optional<Probability> probability;
  };

  /// Throws `InputError` if the labels could be read in two ways. An export is a chain or an MDP.
  DotLabels(const std::shared_ptr<const Source>& source, std::span<const DotNode> nodes, bool is_export);

  Form form() const { return form_; }
  bool has_edge_outputs() const { return form_ == Form::mealy || form_ == Form::stochastic_mealy; }

  Edge split(std::string_view label) const { return split(label, form_, takes_last_slash_); }
  /// The output of a node, where the edges have none.
  std::string output(const DotNode& node) const;

 private:
  static Edge split(std::string_view label, Form form, bool takes_last_slash);
  Form find_form(bool is_export) const;
  void find_slash(const std::shared_ptr<const Source>& source);

  std::span<const DotNode> nodes_;
  bool has_records_;  ///< Nodes are `name|output`, as in a Moore machine.
  bool has_accepting_;
  Form form_;
  bool takes_last_slash_ = false;
};

}  // namespace assay

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "assay/base/error.hpp"

namespace assay {

/// The label of a node that was given none.
inline constexpr std::string_view own_name = "\\N";

struct DotEdge {
  std::uint32_t to = 0;
  std::uint32_t offset = 0;  ///< Of its statement in the source.
  std::string_view label;
};

struct DotNode {
  std::string_view name;
  std::string_view label = own_name;
  std::string_view shape;
  std::uint32_t offset = 0;  ///< Of the first statement that names it.
  std::vector<DotEdge> edges;
};

/// A directed graph in Graphviz's language. Its texts are views of the source or of `decoded`. An HTML label
/// is the text that it shows, with a newline between its rows.
struct DotGraph {
  std::vector<DotNode> nodes;
  std::deque<std::string> decoded;
};

DotGraph read_dot_graph(const std::shared_ptr<const Source>& source);

}  // namespace assay

#pragma once

#include <cstdint>
#include <vector>

#include "circuits/graph.hpp"

namespace stdpnet {

struct Layering {
  // By unit: the longest path to it from a source, each cycle having been collapsed to a node.
  std::vector<std::int64_t> layers;
  // The edges that lie on no cycle.
  std::int64_t forward_edges;
};

Layering find_layers(const Graph& graph);

}  // namespace stdpnet

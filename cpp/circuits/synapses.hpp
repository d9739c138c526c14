#pragma once

// Passes over all synapses, which NumPy could make only with several arrays of their size.

#include <cstdint>
#include <vector>

#include "circuits/graph.hpp"

namespace stdpnet {

// A graph with an activation for each edge.
struct SynapseGraph : Graph {
  std::span<const std::uint8_t> activations;

  const std::uint8_t* activations_of(Unit source) const {
    return activations.data() + offsets[source];
  }
};

// An entry for each unit.
using Mask = std::span<const bool>;

struct Degrees {
  std::vector<std::int64_t> in;
  std::vector<std::int64_t> out;
};

// Counts the synapses from `sources` to `targets` that have at least this activation.
Degrees count_degrees(const SynapseGraph& synapses, Mask sources, Mask targets,
                      std::uint8_t least_activation);

// Room for as many synapses as are offered.
struct Selection {
  Unit* sources;
  Unit* targets;
  std::uint8_t* activations;
};

// Copies the synapses with a masked unit at either end and at least this activation, and returns
// their number.
std::size_t select_touching(const SynapseGraph& synapses, Mask units, std::uint8_t least_activation,
                            Selection into);

// For each edge of `sought`, its activation among `synapses`, or 0.
std::vector<std::uint8_t> look_up(const SynapseGraph& synapses, const Graph& sought);

// How many edges from `sources` reach each number of rows down and columns right, on a torus.
std::vector<std::int64_t> count_offsets(const Graph& graph, Mask sources, Unit side);

}  // namespace stdpnet

#include "circuits/synapses.hpp"

namespace stdpnet {

Degrees count_degrees(const SynapseGraph& synapses, Mask sources, Mask targets,
                      std::uint8_t least_activation) {
  std::vector<Unit> in(synapses.size()), out(synapses.size());
  for (Unit source = 0; source < synapses.size(); ++source) {
    if (!sources[source]) continue;
    const std::uint8_t* activation = synapses.activations_of(source);
    Unit outgoing = 0;
    for (const Unit target : synapses[source]) {
      const bool is_target = targets[target];
      const bool counts = (*activation++ >= least_activation) & is_target;
      in[target] += counts;
      outgoing += counts;
    }
    out[source] = outgoing;
  }
  return {{in.begin(), in.end()}, {out.begin(), out.end()}};
}

// Each synapse is written, and overwritten unless it is kept, which spares a branch.
std::size_t select_touching(const SynapseGraph& synapses, Mask units, std::uint8_t least_activation,
                            Selection into) {
  std::size_t kept = 0;
  for (Unit source = 0; source < synapses.size(); ++source) {
    const std::uint8_t* activations = synapses.activations_of(source);
    const bool from_masked = units[source];
    const std::size_t first = kept;
    for (const Unit target : synapses[source]) {
      const std::uint8_t activation = *activations++;
      into.targets[kept] = target;
      into.activations[kept] = activation;
      kept += (activation >= least_activation) & (from_masked | units[target]);
    }
    std::fill(into.sources + first, into.sources + kept, source);
  }
  return kept;
}

std::vector<std::uint8_t> look_up(const SynapseGraph& synapses, const Graph& sought) {
  require(sought.size() == synapses.size(), "both graphs must have the same units");
  std::vector<std::uint8_t> found(sought.targets.size());
  std::vector<std::uint8_t> row(synapses.size());
  std::uint8_t* const by_target = row.data();
  for (Unit source = 0; source < synapses.size(); ++source) {
    if (sought[source].empty() || synapses[source].empty()) continue;
    const std::uint8_t* activation = synapses.activations_of(source);
    std::uint8_t* answer = found.data() + sought.offsets[source];
    for (const Unit target : synapses[source]) by_target[target] = *activation++;
    for (const Unit target : sought[source]) *answer++ = by_target[target];
    for (const Unit target : synapses[source]) by_target[target] = 0;
  }
  return found;
}

std::vector<std::int64_t> count_offsets(const Graph& graph, Mask sources, Unit side) {
  require(side > 0 && graph.size() <= std::size_t{side} * side, "the units must fit the grid");
  std::vector<std::int64_t> counts(std::size_t{side} * side);
  std::vector<Unit> columns(graph.size());
  for (Unit unit = 0; unit < graph.size(); ++unit) columns[unit] = unit % side;
  const std::int64_t cells = counts.size();
  for (Unit source = 0; source < graph.size(); ++source) {
    if (!sources[source]) continue;
    for (const Unit target : graph[source]) {
      // A target to the left is reached round the right edge, and one above round the bottom.
      const std::int64_t shift =
          std::int64_t{target} - source + side * (columns[target] < columns[source]);
      ++counts[shift + cells * (shift < 0)];
    }
  }
  return counts;
}

}  // namespace stdpnet

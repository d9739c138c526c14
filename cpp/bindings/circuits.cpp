#include "bindings/bindings.hpp"
#include "circuits/dealer.hpp"
#include "circuits/layers.hpp"
#include "circuits/reciprocity.hpp"
#include "circuits/shuffler.hpp"
#include "circuits/synapses.hpp"
#include "circuits/triads.hpp"

namespace stdpnet {
namespace {

using Offsets = Array<std::int64_t>;
// Signed, as the analyses hold them, so that none is copied.
using Ids = Array<std::int32_t>;
using Bytes = Array<std::uint8_t>;

template <class T>
std::span<const T> borrow(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

Graph checked_graph(const Offsets& offsets, const Ids& targets) {
  const Graph graph{borrow(offsets),
                    {reinterpret_cast<const Unit*>(targets.data()), borrow(targets).size()}};
  without_gil([&] { graph.check(); });
  return graph;
}

SynapseGraph checked_synapses(const Offsets& offsets, const Ids& targets,
                              const Bytes& activations) {
  require(activations.size() == targets.size(), "every synapse needs an activation");
  return {checked_graph(offsets, targets), borrow(activations)};
}

Mask checked_mask(const Array<bool>& mask, const Graph& graph) {
  require(mask.size() == graph.size(), "a mask needs an entry for each unit");
  return borrow(mask);
}

void bind_passes(py::module_& module) {
  module.def(
      "count_degrees",
      [](const Offsets& offsets, const Ids& targets, const Bytes& activations,
         const Array<bool>& from_units, const Array<bool>& to_units,
         std::uint8_t least_activation) {
        const SynapseGraph synapses = checked_synapses(offsets, targets, activations);
        Degrees degrees = without_gil([&] {
          return count_degrees(synapses, checked_mask(from_units, synapses),
                               checked_mask(to_units, synapses), least_activation);
        });
        return std::pair(to_array(std::move(degrees.in)), to_array(std::move(degrees.out)));
      },
      "offsets"_a, "targets"_a, "activations"_a, py::kw_only(), "from_units"_a, "to_units"_a,
      "least_activation"_a);
  module.def(
      "select_touching",
      [](const Offsets& offsets, const Ids& targets, const Bytes& activations,
         const Array<bool>& units, std::uint8_t least_activation) {
        const SynapseGraph synapses = checked_synapses(offsets, targets, activations);
        const Mask mask = checked_mask(units, synapses);
        py::array_t<std::int32_t> pre(targets.size()), post(targets.size());
        py::array_t<std::uint8_t> levels(targets.size());
        const Selection room{reinterpret_cast<Unit*>(pre.mutable_data()),
                             reinterpret_cast<Unit*>(post.mutable_data()), levels.mutable_data()};
        const std::size_t kept =
            without_gil([&] { return select_touching(synapses, mask, least_activation, room); });
        for (py::array column : {py::array(pre), py::array(post), py::array(levels)}) {
          column.resize({kept}, /*refcheck=*/false);
        }
        return std::tuple(pre, post, levels);
      },
      "offsets"_a, "targets"_a, "activations"_a, py::kw_only(), "units"_a, "least_activation"_a);
  module.def(
      "look_up",
      [](const Offsets& offsets, const Ids& targets, const Bytes& activations,
         const Offsets& sought_offsets, const Ids& sought_targets) {
        const SynapseGraph synapses = checked_synapses(offsets, targets, activations);
        const Graph sought = checked_graph(sought_offsets, sought_targets);
        return to_array(without_gil([&] { return look_up(synapses, sought); }));
      },
      "offsets"_a, "targets"_a, "activations"_a, py::kw_only(), "sought_offsets"_a,
      "sought_targets"_a);
  module.def(
      "count_offsets",
      [](const Offsets& offsets, const Ids& targets, const Array<bool>& from_units, Unit side) {
        const Graph graph = checked_graph(offsets, targets);
        const Mask sources = checked_mask(from_units, graph);
        return to_array(without_gil([&] { return count_offsets(graph, sources, side); }));
      },
      "offsets"_a, "targets"_a, py::kw_only(), "from_units"_a, "side"_a);
}

void bind_measures(py::module_& module) {
  module.def(
      "find_layers",
      [](const Offsets& offsets, const Ids& targets) {
        const Graph graph = checked_graph(offsets, targets);
        Layering layering = without_gil([&] { return find_layers(graph); });
        return std::pair(to_array(std::move(layering.layers)), layering.forward_edges);
      },
      "offsets"_a, "targets"_a);
  module.def(
      "count_mutual_pairs",
      [](const Offsets& offsets, const Ids& targets) {
        const Graph graph = checked_graph(offsets, targets);
        return without_gil([&] { return count_mutual_pairs(graph); });
      },
      "offsets"_a, "targets"_a);
  module.def(
      "count_ties",
      [](const Offsets& offsets, const Ids& targets) {
        const Graph graph = checked_graph(offsets, targets);
        const TieCounts counts = without_gil([&] { return count_ties(graph); });
        using Table = py::array_t<std::int64_t>;
        return std::tuple(Table(3, counts.ties.data()), Table({3, 3}, counts.wedges.data()),
                          Table({3, 3, 3}, counts.triangles.data()));
      },
      "offsets"_a, "targets"_a);
}

void bind_rewiring(py::module_& module) {
  py::class_<EdgeShuffler>(module, "EdgeShuffler")
      .def(py::init([](const Array<std::int64_t>& offsets, const Array<Unit>& targets,
                       const Array<std::uint8_t>& classes, std::uint64_t seed) {
             return EdgeShuffler({to_vector(offsets), to_vector(targets)}, to_vector(classes),
                                 seed);
           }),
           "offsets"_a, "targets"_a, "classes"_a, "seed"_a)
      .def(
          "shuffle",
          [](EdgeShuffler& shuffler, int rounds) {
            return to_array(without_gil([&] { return shuffler.shuffle(rounds); }));
          },
          "rounds"_a);
  py::class_<EdgeDealer>(module, "EdgeDealer")
      .def(py::init([](const Offsets& offsets, const Ids& targets, const Bytes& classes,
                       std::uint64_t seed) {
             const Graph graph = checked_graph(offsets, targets);
             return without_gil(
                 [&] { return std::make_unique<EdgeDealer>(graph, borrow(classes), seed); });
           }),
           "offsets"_a, "targets"_a, "classes"_a, "seed"_a)
      .def(
          "shuffle",
          [](EdgeDealer& dealer, int rounds) {
            const auto targets = without_gil([&] { return dealer.shuffle(rounds); });
            return py::array_t<Unit>(targets.size(), targets.data(), py::cast(&dealer));
          },
          "rounds"_a);
}

}  // namespace

void bind_circuits(py::module_& module) {
  bind_passes(module);
  bind_measures(module);
  bind_rewiring(module);
}

}  // namespace stdpnet

#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "engine/network.hpp"
#include "support/dispatch.hpp"

namespace stdpnet {
namespace {

std::unique_ptr<Network> make_network(const UnitTable& units, const model::Psps& psps,
                                      const model::BackgroundParameters& background,
                                      const model::Homeostasis& homeostasis,
                                      const Array<std::uint8_t>& inhibitory, int threads,
                                      const std::string& instruction_set) {
  return std::make_unique<Network>(UnitModel{units, psps, background, homeostasis},
                                   to_vector(inhibitory), threads, instruction_set);
}

void disconnect(Network& network, const std::string& group, const Synapses& synapses) {
  network.disconnect(group, synapses);
}

void set_conditions(Network& network, bool plasticity, bool pruning, std::uint64_t noise_seed) {
  network.set_conditions({plasticity, pruning, noise_seed});
}

void set_probes(Network& network, Step interval, const Array<Unit>& units,
                const Array<Unit>& sources, const Array<Unit>& targets) {
  network.set_probes({interval, to_vector(units), to_vector(sources), to_vector(targets)});
}

Stretch advance(Network& network, Step steps, const std::optional<Stimulus>& stimulus) {
  const Stimulus none;
  return without_gil([&] { return network.advance(steps, stimulus ? *stimulus : none); });
}

}  // namespace

void bind_engine(py::module_& module) {
  module.def("instruction_sets", instruction_sets);

  py::class_<Network>(module, "Network")
      .def(py::init(&make_network), py::kw_only(), "units"_a, "psps"_a, "background"_a,
           "homeostasis"_a, "inhibitory"_a, "threads"_a, "instruction_set"_a)
      .def("copy", [](const Network& network) { return std::make_unique<Network>(network); })
      .def("set_group", &Network::set_group, "name"_a, "projections"_a)
      .def("connect", &Network::connect, "groups"_a, "synapses"_a)
      .def("disconnect", disconnect, "group"_a, "synapses"_a)
      .def("set_conditions", set_conditions, py::kw_only(), "plasticity"_a, "pruning"_a,
           "noise_seed"_a)
      .def("set_probes", set_probes, py::kw_only(), "interval"_a, "units"_a, "sources"_a,
           "targets"_a)
      .def_property_readonly("step", &Network::step)
      .def("advance", advance, "steps"_a, "stimulus"_a = py::none())
      .def("synapses", &Network::synapses, "group"_a, "first"_a, "last"_a, py::kw_only(),
           "as_stored"_a = false)
      .def("tally", &Network::tally, "group"_a)
      .def("living_as_stored", &Network::living_as_stored, "group"_a)
      .def("spike_counts", [](const Network& network) { return to_array(network.spike_counts()); })
      .def("potentials", [](Network& network) { return to_array(network.potentials()); })
      .def("thresholds", [](const Network& network) { return to_array(network.thresholds()); })
      .def("save", &Network::save)
      .def("restore", &Network::restore, "state"_a);
}

}  // namespace stdpnet

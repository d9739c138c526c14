#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "engine/network.hpp"
#include "support/dispatch.hpp"

namespace stdpnet {
namespace {

std::unique_ptr<Network> make_network(const UnitModel& units, const Array<std::uint8_t>& inhibitory,
                                      int threads, int blocks, const std::string& instruction_set) {
  return std::make_unique<Network>(units, to_vector(inhibitory), threads, blocks, instruction_set);
}

int listen_to(Network& network, int area, const Array<std::uint8_t>& inhibitory) {
  return network.listen_to(area, to_vector(inhibitory));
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

void set_regrowth(Network& network, const std::string& group, double rate,
                  const std::shared_ptr<GrowthRule>& rule) {
  network.set_regrowth({group, rate, rule});
}

void set_potentials(Network& network, const Array<Unit>& units, const Array<float>& potentials) {
  network.set_potentials(to_span(units), to_span(potentials));
}

void shift_potentials(Network& network, const Array<float>& shifts) {
  network.shift_potentials(to_span(shifts));
}

void set_thresholds(Network& network, const Array<Unit>& units, const Array<float>& thresholds) {
  network.set_thresholds(to_span(units), to_span(thresholds));
}

void kill_units(Network& network, const Array<Unit>& units) { network.kill(to_vector(units)); }

void share_deaths(const std::vector<Network*>& areas) { Network::share_deaths(areas); }

std::vector<Stretch> advance_together(const std::vector<Network*>& areas, Step steps,
                                      const std::vector<const Stimulus*>& stimuli) {
  return without_gil([&] { return Network::advance_together(areas, steps, stimuli); });
}

Stretch advance(Network& network, Step steps, const std::optional<Stimulus>& stimulus) {
  const Stimulus none;
  return std::move(advance_together({&network}, steps, {stimulus ? &*stimulus : &none})[0]);
}

}  // namespace

void bind_engine(py::module_& module) {
  module.def("instruction_sets", instruction_sets);

  py::class_<Network>(module, "Network")
      .def(py::init(&make_network), py::kw_only(), "units"_a, "inhibitory"_a, "threads"_a,
           "blocks"_a, "instruction_set"_a)
      .def("copy", [](const Network& network) { return std::make_unique<Network>(network); })
      .def("listen_to", listen_to, "area"_a, "inhibitory"_a)
      .def("set_group", &Network::set_group, "name"_a, "projections"_a)
      .def("connect", &Network::connect, "groups"_a, "synapses"_a)
      .def("disconnect", disconnect, "group"_a, "synapses"_a)
      .def("set_conditions", set_conditions, py::kw_only(), "plasticity"_a, "pruning"_a,
           "noise_seed"_a)
      .def("set_unit_model", &Network::set_unit_model, "units"_a)
      .def("set_rule", &Network::set_rule, "group"_a, "store"_a)
      .def("set_regrowth", set_regrowth, "group"_a, py::kw_only(), "rate"_a, "rule"_a)
      .def("set_potentials", set_potentials, "units"_a, "potentials"_a)
      .def("shift_potentials", shift_potentials, "shifts"_a)
      .def("set_thresholds", set_thresholds, "units"_a, "thresholds"_a)
      .def("kill", kill_units, "units"_a)
      .def("set_electrodes", &Network::set_electrodes, "sensed"_a)
      .def("log_prunings", &Network::log_prunings, "group"_a, "logs"_a)
      .def("take_prunings", [](Network& network) { return to_table(network.take_prunings()); })
      .def("set_probes", set_probes, py::kw_only(), "interval"_a, "units"_a, "sources"_a,
           "targets"_a)
      .def_property_readonly("step", &Network::step)
      .def("require_wired", &Network::require_wired)
      .def("advance", advance, "steps"_a, "stimulus"_a = py::none())
      .def("synapses", &Network::synapses, "group"_a, "first"_a, "last"_a, py::kw_only(),
           "as_stored"_a = false)
      .def("tally", &Network::tally, "group"_a)
      .def("living_as_stored", &Network::living_as_stored, "group"_a)
      .def("spike_counts", [](const Network& network) { return to_array(network.spike_counts()); })
      .def("potentials", [](Network& network) { return to_array(network.potentials()); })
      .def("thresholds", [](const Network& network) { return to_array(network.thresholds()); })
      .def("died_at",
           [](const Network& network) { return to_array(std::vector(network.died_at())); })
      .def("save", &Network::save)
      .def("restore", &Network::restore, "state"_a);

  module.attr("ALIVE") = kAlive;
  module.attr("EPOCH") = kEpoch;
  module.def("advance_together", advance_together, "areas"_a, "steps"_a, "stimuli"_a);
  module.def("share_deaths", share_deaths, "areas"_a);
}

}  // namespace stdpnet

// The model's parameters and rules.

#include "bindings/bindings.hpp"
#include "engine/synapses/generic.hpp"
#include "engine/synapses/levels/level_synapses.hpp"
#include "model/background.hpp"
#include "model/rules/levels.hpp"
#include "model/synapse.hpp"
#include "model/unit.hpp"

namespace stdpnet {
namespace {

// `make` builds the rule from the parameters that `names` name.
template <model::Rule Rule, class Make, class... Names>
void bind_rule(py::module_& module, const char* name, Make make, Names... names) {
  py::class_<Rule>(module, name).def(py::init(make), py::kw_only(), names...);
  module.def("generic_store", generic_store<Rule>, "rule"_a, py::kw_only(), "log_prunings"_a);
}

void bind_level_rule(py::module_& module) {
  const auto make = [](double tau_syn, double tau_act, float trace_max, float band_width,
                       float band_spacing) {
    return model::LevelRule{.k_syn = model::Decay(tau_syn),
                            .k_act = model::Decay(tau_act),
                            .M_max = trace_max,
                            .bands = {.width = band_width, .spacing = band_spacing}};
  };
  bind_rule<model::LevelRule>(module, "LevelRule", make, "tau_syn"_a, "tau_act"_a, "trace_max"_a,
                              "band_width"_a, "band_spacing"_a);
  module.def("level_store", level_store, "rule"_a, py::kw_only(), "log_prunings"_a);
}

// The background as (step, unit) rows, for checking the engine against other implementations.
py::array_t<std::int64_t> background_events(std::uint64_t seed, double probability, Unit units,
                                            Step steps) {
  model::Background background({.probability = probability, .psp = 0});
  background.set_seed(seed);
  std::vector<std::int64_t> cells;
  for (Step step = 0; step < steps; ++step) {
    background.draw(step, 0, units, [&](Unit unit) { cells.insert(cells.end(), {step, unit}); });
  }
  return to_array(std::move(cells)).reshape({-1, 2});
}

}  // namespace

void bind_model(py::module_& module) {
  py::class_<model::UnitParameters>(module, "UnitParameters")
      .def(py::init<double, double, int, int>(), py::kw_only(), "threshold"_a, "tau_mem"_a,
           "refractory_excitatory"_a, "refractory_inhibitory"_a);

  py::class_<model::Psps>(module, "Psps")
      .def(py::init<double, double, double>(), py::kw_only(), "excitatory_to_excitatory"_a,
           "excitatory_to_inhibitory"_a, "from_inhibitory"_a);

  py::class_<model::BackgroundParameters>(module, "BackgroundParameters")
      .def(py::init<double, double>(), py::kw_only(), "probability"_a, "psp"_a);
  module.def("background_events", background_events, "seed"_a, "probability"_a, "units"_a,
             "steps"_a);

  bind_level_rule(module);
}

}  // namespace stdpnet

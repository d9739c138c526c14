// The model's parameters.

#include "bindings/bindings.hpp"
#include "engine/units.hpp"

namespace stdpnet {
namespace {

UnitTable make_unit_table(const Array<double>& threshold, const Array<double>& tau_mem,
                          const Array<int>& refractory) {
  return {to_vector(threshold), to_vector(tau_mem), to_vector(refractory)};
}

// The background as (step, unit) rows, for other implementations of the model to replay.
py::array_t<std::int64_t> background_events(std::uint64_t seed, double probability, Unit units,
                                            Step stop, Step start) {
  model::Background background({.probability = probability, .psp = 0});
  background.set_seed(seed);
  std::vector<std::int64_t> cells;
  for (Step step = start; step < stop; ++step) {
    background.draw(step, 0, units, [&](Unit unit) { cells.insert(cells.end(), {step, unit}); });
  }
  return to_array(std::move(cells)).reshape({-1, 2});
}

}  // namespace

void bind_model(py::module_& module) {
  py::class_<UnitTable>(module, "UnitTable")
      .def(py::init(&make_unit_table), py::kw_only(), "threshold"_a, "tau_mem"_a, "refractory"_a);

  py::class_<model::Psps>(module, "Psps")
      .def(py::init<double, double, double, double>(), py::kw_only(), "ee"_a, "ei"_a, "ie"_a,
           "ii"_a);

  py::class_<model::BackgroundParameters>(module, "BackgroundParameters")
      .def(py::init<double, double>(), py::kw_only(), "probability"_a, "psp"_a);
  module.def("background_events", background_events, "seed"_a, "probability"_a, "units"_a, "stop"_a,
             "start"_a = 0);

  py::enum_<model::Regulated>(module, "Regulated")
      .value("none", model::Regulated::none)
      .value("threshold", model::Regulated::threshold)
      .value("scaling", model::Regulated::scaling);
  py::class_<model::Homeostasis>(module, "Homeostasis")
      .def(py::init<model::Regulated, double, double>(), py::kw_only(), "regulated"_a, "target"_a,
           "rate"_a);

  py::class_<model::Death>(module, "Death")
      .def(py::init<>())
      .def(py::init<double, Step, double, Step>(), py::kw_only(), "above"_a, "window"_a,
           "probability"_a, "until"_a);

  py::class_<UnitModel>(module, "UnitModel")
      .def(py::init<UnitTable, model::Psps, model::BackgroundParameters, model::Homeostasis,
                    model::Death>(),
           py::kw_only(), "table"_a, "psps"_a, "background"_a, "homeostasis"_a, "death"_a);
}

}  // namespace stdpnet

#include "bindings/bindings.hpp"
#include "engine/projection.hpp"
#include "engine/synapses/fixed.hpp"
#include "engine/synapses/listed.hpp"

namespace stdpnet {

void bind_projections(py::module_& module) {
  py::enum_<Population>(module, "Population")
      .value("excitatory", Population::excitatory)
      .value("inhibitory", Population::inhibitory)
      .value("all", Population::all);

  py::class_<StoreKind>(module, "StoreKind");
  module.def("fixed_store", fixed_store);
  module.def("weighted_store", weighted_store);

  const auto make = [](Population source, Population target, StoreKind store, int least_delay,
                       int greatest_delay, int origin) {
    return Projection{source, target, std::move(store), {least_delay, greatest_delay}, origin};
  };
  py::class_<Projection>(module, "Projection")
      .def(py::init(make), py::kw_only(), "source"_a, "target"_a, "store"_a,
           "least_delay"_a = model::kDelay, "greatest_delay"_a = model::kDelay, "origin"_a = kOwn);
}

}  // namespace stdpnet

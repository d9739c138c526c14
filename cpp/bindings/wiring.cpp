#include "bindings/bindings.hpp"
#include "engine/state.hpp"
#include "wiring/sampler.hpp"

namespace stdpnet {

void bind_wiring(py::module_& module) {
  const auto make = [](Unit side, const Array<std::uint8_t>& inhibitory,
                       const Array<double>& excitatory_kernel,
                       const Array<double>& inhibitory_kernel, std::uint64_t seed) {
    return Wiring(side, to_vector(inhibitory), to_vector(excitatory_kernel),
                  to_vector(inhibitory_kernel), seed);
  };
  const auto draw = [](const Wiring& wiring, Unit first, Unit last, int threads) {
    return Synapses{without_gil([&] { return wiring.draw(first, last, threads); }), {}, {}, {}, {}};
  };
  py::class_<Wiring>(module, "Wiring")
      .def(py::init(make), py::kw_only(), "side"_a, "inhibitory"_a, "excitatory_kernel"_a,
           "inhibitory_kernel"_a, "seed"_a)
      .def("draw", draw, "first"_a, "last"_a, py::kw_only(), "threads"_a);
}

}  // namespace stdpnet

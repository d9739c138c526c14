#include "bindings/bindings.hpp"
#include "wiring/sampler.hpp"

namespace stdpnet {

void bind_wiring(py::module_& module) {
  py::class_<Wiring>(module, "Wiring")
      .def(py::init([](Unit side, const Array<std::uint8_t>& inhibitory,
                       const Array<double>& excitatory_kernel,
                       const Array<double>& inhibitory_kernel, std::uint64_t seed) {
        return Wiring(side, to_vector(inhibitory), to_vector(excitatory_kernel),
                      to_vector(inhibitory_kernel), seed);
      }))
      .def("draw", [](const Wiring& wiring, Unit first, Unit last, int threads) {
        Rows rows = without_gil([&] { return wiring.draw(first, last, threads); });
        return py::make_tuple(to_array(std::move(rows.offsets)), to_array(std::move(rows.targets)));
      });
}

}  // namespace stdpnet

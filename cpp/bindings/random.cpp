#include "support/random.hpp"

#include "bindings/bindings.hpp"

namespace stdpnet {

void bind_random(py::module_& module) {
  py::enum_<Purpose>(module, "Purpose")
      .value("unit_types", Purpose::unit_types)
      .value("input_units", Purpose::input_units)
      .value("stimulus", Purpose::stimulus)
      .value("groups", Purpose::groups)
      .value("injury", Purpose::injury)
      .value("killing", Purpose::killing)
      .value("projecting", Purpose::projecting);

  module.def(
      "uniforms",
      [](std::uint64_t seed, Purpose purpose, std::uint64_t index, std::size_t count) {
        Stream stream = Stream(seed, purpose).child(index);
        std::vector<double> values(count);
        for (double& value : values) value = stream.uniform();
        return to_array(std::move(values));
      },
      "seed"_a, "purpose"_a, "index"_a, "count"_a);
}

}  // namespace stdpnet

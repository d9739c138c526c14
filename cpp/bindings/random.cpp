#include "support/random.hpp"

#include "bindings/bindings.hpp"
#include "support/require.hpp"

namespace stdpnet {
namespace {

// One number for each pair of units, which does not depend on what other pairs there are.
py::array_t<double> uniforms_by_pair(std::uint64_t seed, Purpose purpose,
                                     const Array<std::uint32_t>& pre,
                                     const Array<std::uint32_t>& post) {
  require(pre.size() == post.size(), "pre and post must be equally long");
  const Stream stream(seed, purpose);
  const std::uint32_t *const sources = pre.data(), *const targets = post.data();
  std::vector<double> values(pre.size());
  for (std::size_t pair = 0; pair < values.size(); ++pair) {
    values[pair] = stream.child(std::uint64_t{sources[pair]} << 32 | targets[pair]).uniform();
  }
  return to_array(std::move(values));
}

}  // namespace

void bind_random(py::module_& module) {
  py::enum_<Purpose>(module, "Purpose")
      .value("unit_types", Purpose::unit_types)
      .value("input_units", Purpose::input_units)
      .value("stimulus", Purpose::stimulus)
      .value("groups", Purpose::groups)
      .value("injury", Purpose::injury)
      .value("delays", Purpose::delays);

  module.def(
      "uniforms",
      [](std::uint64_t seed, Purpose purpose, std::uint64_t index, std::size_t count) {
        Stream stream = Stream(seed, purpose).child(index);
        std::vector<double> values(count);
        for (double& value : values) value = stream.uniform();
        return to_array(std::move(values));
      },
      "seed"_a, "purpose"_a, "index"_a, "count"_a);

  module.def("uniforms_by_pair", uniforms_by_pair, "seed"_a, "purpose"_a, "pre"_a, "post"_a);
}

}  // namespace stdpnet

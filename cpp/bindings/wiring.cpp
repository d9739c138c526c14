#include "bindings/bindings.hpp"
#include "engine/regrowth.hpp"
#include "engine/state.hpp"
#include "wiring/sampler.hpp"

namespace stdpnet {
namespace {

void bind_grid_wiring(py::module_& module) {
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

void bind_area_wiring(py::module_& module) {
  const auto make = [](Unit side, const Array<double>& kernel, std::uint64_t seed) {
    return AreaWiring(side, to_vector(kernel), seed);
  };
  const auto draw = [](const AreaWiring& wiring, Unit first, const Array<std::int64_t>& centres) {
    return Synapses{wiring.draw(first, to_span(centres)), {}, {}, {}, {}};
  };
  py::class_<AreaWiring>(module, "AreaWiring")
      .def(py::init(make), py::kw_only(), "side"_a, "kernel"_a, "seed"_a)
      .def("draw", draw, "first"_a, "centres"_a);
}

void bind_delay_rule(py::module_& module) {
  const auto by_distance = [](Unit side, const Array<std::uint8_t>& by_offset) {
    return DelayRule(side, to_vector(by_offset));
  };
  const auto between = [](const DelayRule& rule, const Array<Unit>& pre, const Array<Unit>& post) {
    require(pre.size() == post.size(), "pre and post must be equally long");
    std::vector<std::uint8_t> delays(pre.size());
    std::ranges::transform(to_span(pre), to_span(post), delays.begin(),
                           [&](Unit source, Unit target) { return rule.between(source, target); });
    return to_array(std::move(delays));
  };
  py::class_<DelayRule>(module, "DelayRule")
      .def(py::init<int, int, std::uint64_t>(), py::kw_only(), "least"_a, "greatest"_a, "seed"_a)
      .def(py::init(by_distance), py::kw_only(), "side"_a, "by_offset"_a)
      .def("between", between, "pre"_a, "post"_a);
}

void bind_growth_rule(py::module_& module) {
  const auto make = [](Unit side, const Array<double>& kernel, const DelayRule& delays) {
    return std::make_shared<GrowthRule>(GrowthRule{OffsetTable(side, to_vector(kernel)), delays});
  };
  py::class_<GrowthRule, std::shared_ptr<GrowthRule>>(module, "GrowthRule")
      .def(py::init(make), py::kw_only(), "side"_a, "kernel"_a, "delays"_a);
}

}  // namespace

void bind_wiring(py::module_& module) {
  bind_grid_wiring(module);
  bind_area_wiring(module);
  bind_delay_rule(module);
  bind_growth_rule(module);
}

}  // namespace stdpnet

// The plasticity rules, and the stores that run them.

#include "bindings/bindings.hpp"
#include "engine/synapses/continuous/continuous_synapses.hpp"
#include "engine/synapses/generic.hpp"
#include "engine/synapses/levels/level_synapses.hpp"

namespace stdpnet {
namespace {

using model::Decay;

// `make` builds the rule from the parameters that `names` name.
template <model::Rule Rule, class Make, class... Names>
void bind_generic_rule(py::module_& module, const char* name, Make make, Names... names) {
  py::class_<Rule>(module, name).def(py::init(make), py::kw_only(), names...);
  module.def("generic_store", generic_store<Rule>, "rule"_a);
}

template <class Rule, class Make, class... Names>
void bind_continuous_rule(py::module_& module, const char* name, Make make, Names... names) {
  py::class_<Rule>(module, name).def(py::init(make), py::kw_only(), names...);
  module.def("continuous_store", continuous_store<Rule>, "rule"_a, "weights"_a);
}

void bind_level_rule(py::module_& module) {
  const auto make = [](double tau_plus, double tau_minus, float a_plus, float a_minus,
                       double tau_act, float band_width, float band_spacing) {
    return model::LevelRule{.source = {Decay(tau_plus), a_plus},
                            .target = {Decay(tau_minus), a_minus},
                            .k_act = Decay(tau_act),
                            .bands = {.width = band_width, .spacing = band_spacing}};
  };
  bind_generic_rule<model::LevelRule>(module, "LevelRule", make, "tau_plus"_a, "tau_minus"_a,
                                      "a_plus"_a, "a_minus"_a, "tau_act"_a, "band_width"_a,
                                      "band_spacing"_a);
  module.def("level_store", level_store, "rule"_a);
}

template <class Rule>
void bind_pair_rule(py::module_& module, const char* name) {
  const auto make = [](double tau_plus, double tau_minus, float learning_rate, float alpha,
                       float weight_max) {
    return Rule{{Decay(tau_plus)}, {Decay(tau_minus)}, learning_rate, alpha, weight_max};
  };
  bind_continuous_rule<Rule>(module, name, make, "tau_plus"_a, "tau_minus"_a, "learning_rate"_a,
                             "alpha"_a, "weight_max"_a);
}

void bind_triplet_rule(py::module_& module) {
  const auto make = [](double tau_plus, double tau_minus, double tau_x, double tau_y, float a2_plus,
                       float a3_plus, float a2_minus, float a3_minus, float weight_max) {
    return model::TripletRule{.source = {{Decay(tau_plus)}, {Decay(tau_x)}},
                              .target = {{Decay(tau_minus)}, {Decay(tau_y)}},
                              .A2_plus = a2_plus,
                              .A3_plus = a3_plus,
                              .A2_minus = a2_minus,
                              .A3_minus = a3_minus,
                              .w_max = weight_max};
  };
  bind_continuous_rule<model::TripletRule>(module, "TripletRule", make, "tau_plus"_a, "tau_minus"_a,
                                           "tau_x"_a, "tau_y"_a, "a2_plus"_a, "a3_plus"_a,
                                           "a2_minus"_a, "a3_minus"_a, "weight_max"_a);
}

}  // namespace

void bind_rules(py::module_& module) {
  py::class_<model::WeightRange>(module, "WeightRange")
      .def(py::init<float, float, float, float, float, float>(), py::kw_only(), "first"_a,
           "regrown"_a, "greatest"_a, "pruned_below"_a, "strong_from"_a, "counted_up_to"_a);

  module.attr("SHORTEST_TAU") = kShortestTau;
  module.attr("LONGEST_TAU") = kLongestTau;

  bind_level_rule(module);
  bind_pair_rule<model::AdditiveRule>(module, "AdditiveRule");
  bind_pair_rule<model::MultiplicativeRule>(module, "MultiplicativeRule");
  bind_pair_rule<model::VogelsRule>(module, "VogelsRule");
  bind_triplet_rule(module);
}

}  // namespace stdpnet

#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of stdpnet. Private: see _core.pyi.";
  // A type must be bound before the signatures that name it.
  stdpnet::bind_random(module);
  stdpnet::bind_records(module);
  stdpnet::bind_projections(module);
  stdpnet::bind_model(module);
  stdpnet::bind_rules(module);
  stdpnet::bind_wiring(module);
  stdpnet::bind_engine(module);
  stdpnet::bind_circuits(module);
  stdpnet::bind_patterns(module);
  stdpnet::bind_activity(module);
}

#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of stdpnet. Private: see _core.pyi.";
  stdpnet::bind_random(module);
  stdpnet::bind_wiring(module);
  stdpnet::bind_engine(module);
  stdpnet::bind_circuits(module);
  stdpnet::bind_patterns(module);
}

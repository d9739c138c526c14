#pragma once

#include <vector>

#include "support/require.hpp"

namespace stdpnet {

// The parameters of each unit of a network.
struct UnitTable {
  std::vector<double> threshold;  // Above rest.
  std::vector<double> tau_mem;
  std::vector<int> refractory;

  void check(std::size_t units) const {
    require(threshold.size() == units && tau_mem.size() == units && refractory.size() == units,
            "every unit needs its parameters");
  }
};

}  // namespace stdpnet

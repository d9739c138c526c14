#pragma once

#include <vector>

namespace stdpnet {

// The parameters of each unit of a network.
struct UnitTable {
  std::vector<double> threshold;  // Above rest.
  std::vector<double> tau_mem;
  std::vector<int> refractory;
};

}  // namespace stdpnet

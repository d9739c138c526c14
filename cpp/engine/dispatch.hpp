#pragma once

#include <string>
#include <vector>

#include "engine/kernels.hpp"

namespace stdpnet {

// The instruction sets that this processor can run, slowest first.
std::vector<std::string> instruction_sets();

const Kernels& kernels_for(const std::string& instruction_set);

}  // namespace stdpnet

#pragma once

#include <cstdint>

#include "circuits/graph.hpp"

namespace stdpnet {

// The pairs of distinct units that are joined both ways. Rows may be in any order.
std::int64_t count_mutual_pairs(const Graph& graph);

}  // namespace stdpnet

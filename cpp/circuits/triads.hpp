#pragma once

#include <array>
#include <cstdint>

#include "circuits/graph.hpp"

namespace stdpnet {

// How one unit is tied to another: by an edge to it, by an edge from it, or by both.
enum Tie { kTo, kFrom, kMutual, kTieKinds };

// All that the triad census follows from.
struct TieCounts {
  // [kind]: the ordered pairs of units with that tie.
  std::array<std::int64_t, kTieKinds> ties{};
  // [a][b]: the ways to choose a unit, one of its ties of kind a, and another of kind b.
  std::array<std::int64_t, kTieKinds * kTieKinds> wedges{};
  // [u to v][v to w][u to w]: each triangle once, with its corners in some order.
  std::array<std::int64_t, kTieKinds * kTieKinds * kTieKinds> triangles{};
};

// Rows may be in any order. Loops are ignored, and a double edge counts once.
TieCounts count_ties(const Graph& graph);

}  // namespace stdpnet

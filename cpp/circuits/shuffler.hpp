#pragma once

#include <cstdint>
#include <vector>

#include "support/random.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// Rewires a graph at random by swapping the targets of two edges of the same class. Every unit
// keeps its in- and out-degree in each class, and no swap makes a loop or a double edge.
class EdgeShuffler {
 public:
  EdgeShuffler(Rows rows, const std::vector<std::uint8_t>& classes, std::uint64_t seed);

  // Offers every edge this many swaps, and returns the targets, which are no longer sorted.
  const std::vector<Unit>& shuffle(int rounds);

 private:
  struct Edge {
    std::uint32_t position;
    Unit source;
  };

  bool may_connect(Unit source, Unit target) const;

  Rows rows_;
  std::vector<std::vector<Edge>> classes_;
  Stream stream_;
};

}  // namespace stdpnet

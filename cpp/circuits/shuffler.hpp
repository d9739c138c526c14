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

  void offer_swaps(std::span<const Edge> some, const std::vector<Edge>& partners);
  bool may_connect(Unit source, Unit target) const;
  std::size_t bucket(Unit source, Unit target) const;
  void count(Unit source, Unit target, int change);

  Rows rows_;
  // For each source, how many of its targets fall in each of many buckets. Most are empty, which
  // rules out a double edge without a search of the row. A full counter stays full.
  std::vector<std::uint8_t> buckets_;
  std::vector<std::vector<Edge>> classes_;
  Stream stream_;
};

}  // namespace stdpnet

#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "circuits/graph.hpp"
#include "circuits/shuffler.hpp"
#include "support/buffer.hpp"
#include "support/random.hpp"

namespace stdpnet {

// Rewires a large graph, and keeps what EdgeShuffler keeps. The targets of each class are put in a
// random order and dealt out to its sources, so a rewiring owes nothing to the one before. The few
// loops and double edges that this makes are then swapped away.
//
// Mending many would favour some graphs over others, so a crowded class is left to EdgeShuffler.
class EdgeDealer {
 public:
  // Two edges that could join the same pair of units must be of the same class.
  EdgeDealer(const Graph& graph, std::span<const std::uint8_t> classes, std::uint64_t seed);

  // `rounds` is for the crowded classes. The targets are not sorted, and last until the next call.
  std::span<const Unit> shuffle(int rounds);

 private:
  // The edges of one class.
  struct Deck {
    std::vector<std::int64_t> offsets;
    Buffer<Unit> targets;
    std::optional<EdgeShuffler> swaps;

    Graph graph() const { return {offsets, {targets.data(), targets.size()}}; }
  };

  void permute(Deck& deck);
  void mend(Deck& deck);
  void swap_away(Deck& deck, Unit source, Unit& target);
  std::size_t below(std::size_t limit);

  Unit units_;
  Buffer<Unit> targets_;
  std::deque<Deck> decks_;
  Stream stream_;
};

}  // namespace stdpnet

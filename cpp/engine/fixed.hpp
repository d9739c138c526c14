#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/buffer.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// The fixed synapses onto one block of units, at 2 bytes each. A source's row is a series of
// segments {page, count, targets within the page...}, which keeps 16-bit targets on any grid.
class FixedSynapses {
 public:
  FixedSynapses(Unit first, Unit count, const std::vector<std::uint8_t>& inhibitory)
      : first_(first), count_(count), inhibitory_(inhibitory) {}

  // Appends the rows of the next sources, keeping the synapses onto this block.
  void add(const Rows& rows);
  std::size_t sources() const { return starts_.size() - 1; }

  void transmit(std::span<const Unit> spikes, std::uint32_t* input);

  void read(Unit source, std::vector<Unit>& targets) const;

 private:
  static constexpr Unit kPage = 1 << 15;
  static constexpr std::size_t kRun = 32;  // The targets in a cache line.

  struct Segments {
    const std::uint16_t* begin;
    const std::uint16_t* end;
  };

  Segments row(Unit source) const {
    return {&segments_[starts_[source]], &segments_[starts_[source + 1]]};
  }

  // Calls visit(the page's first unit, the targets within it) for each segment.
  template <class Visit>
  static void for_each_segment(Segments row, Visit visit) {
    for (const std::uint16_t* segment = row.begin; segment < row.end; segment += 2 + segment[1]) {
      visit(segment[0] * kPage, std::span(segment + 2, segment[1]));
    }
  }

  static void deliver(std::span<const Segments> rows, std::uint32_t amount, std::uint32_t* input);

  Unit first_;
  Unit count_;
  const std::vector<std::uint8_t>& inhibitory_;
  std::vector<std::size_t> starts_{0};
  Buffer<std::uint16_t> segments_;
  std::vector<Segments> firing_;
};

}  // namespace stdpnet

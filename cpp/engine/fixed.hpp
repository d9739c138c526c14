#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/dense.hpp"

namespace stdpnet {

// The fixed synapses onto one block of units. Unless it is dense, a source's row is a series of
// segments {page, count, targets within the page...}, which takes 2 bytes a synapse on any grid.
class FixedSynapses {
 public:
  FixedSynapses(const Kernels& kernels, Unit first, Unit count,
                const std::vector<std::uint8_t>& inhibitory)
      : first_(first), count_(count), inhibitory_(inhibitory), dense_(kernels, count) {}

  // Appends the rows of the next sources, keeping the synapses onto this block.
  void add(const Rows& rows);
  std::size_t sources() const { return rows_.size(); }

  void transmit(std::span<const Unit> spikes, std::uint32_t* input);

  void read(Unit source, std::vector<Unit>& targets) const;

 private:
  static constexpr Unit kPage = 1 << 15;
  static constexpr std::size_t kRun = 8;
  static constexpr std::uint16_t kLastSegment = 1 << 15;

  enum Kind : std::uint8_t { kEmpty, kExcitatory, kInhibitory, kDense };

  struct FixedRow {
    std::uint64_t kind : 8;
    std::uint64_t start : 56;  // In the segments, or among the dense rows.
  };

  FixedRow add_row(std::span<const Unit> targets, bool inhibitory);

  // Calls visit(the page's first unit, the targets within it) for each segment of a row.
  template <class Visit>
  void for_each_segment(std::size_t start, Visit visit) const {
    for (const std::uint16_t* segment = &segments_[start];; segment += 2 + segment[1]) {
      visit(segment[0] % kLastSegment * kPage, std::span(segment + 2, segment[1]));
      if (segment[0] >= kLastSegment) return;
    }
  }

  void deliver(std::span<const std::uint64_t> starts, std::uint32_t amount,
               std::uint32_t* input) const;

  Unit first_;
  Unit count_;
  const std::vector<std::uint8_t>& inhibitory_;
  std::vector<FixedRow> rows_;
  Buffer<std::uint16_t> segments_;
  DenseRows dense_;
  std::vector<std::uint64_t> firing_;
};

}  // namespace stdpnet

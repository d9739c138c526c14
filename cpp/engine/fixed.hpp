#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/dense.hpp"
#include "engine/sparse.hpp"

namespace stdpnet {

// The fixed synapses onto one block of units. Each source's row is sparse or dense. An excitatory
// source reaches only inhibitory units, so its places are counted among those alone.
class FixedSynapses {
 public:
  FixedSynapses(const Kernels& kernels, Unit first, Unit count,
                const std::vector<std::uint8_t>& inhibitory);

  // Appends the rows of the next sources, keeping the synapses onto this block.
  void add(const Rows& rows);
  std::size_t sources() const { return rows_.size(); }

  void transmit(std::span<const Unit> spikes, std::uint32_t* input);

  void read(Unit source, std::vector<Unit>& targets) const;

 private:
  // The rows of one type of source.
  struct Store {
    DenseRows dense;
    SparseRows sparse;
  };

  enum Kind { kSparseExcitatory, kDenseExcitatory, kSparseInhibitory, kDenseInhibitory, kEmpty };

  struct FixedRow {
    std::uint64_t kind : 8;
    std::uint64_t number : 56;  // As its store knows it.
  };

  FixedRow add_row(std::span<const Unit> targets, bool inhibits);

  Unit first_;
  Unit count_;
  const std::vector<std::uint8_t>& inhibitory_;
  std::vector<Unit> inhibitory_units_;  // Counted from the block's first unit.
  std::vector<Unit> place_among_them_;
  Store excitatory_rows_;
  Store inhibitory_rows_;
  std::vector<FixedRow> rows_;

  std::vector<Unit> places_;
  std::vector<std::uint64_t> firing_;
  Buffer<std::uint32_t> excitation_;  // Of the inhibitory units, in the high half of each word.
};

}  // namespace stdpnet

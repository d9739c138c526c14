#pragma once

#include <algorithm>
#include <span>

#include "engine/kernels.hpp"
#include "engine/places.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// Rows as bitmaps over a range of places. Up to about size 130, a unit's fixed synapses reach so
// many of its possible targets that adding up whole bitmaps beats visiting each one. A row is known
// by the byte at which it starts, and an empty one lies at 0.
class DenseRows {
 public:
  DenseRows(const Kernels& kernels, std::size_t places)
      : kernels_(kernels), tiles_(tiled(places) / kTileUnits), rows_(tiles_) {}

  // A bitmap may take 4 bytes for each synapse, or more if it is only a dozen cache lines anyway.
  bool suits(std::size_t synapses) const { return synapses >= (tiles_ <= 12 ? 2 : 16) * tiles_; }

  std::size_t add(std::span<const Place> places) {
    const std::size_t first = rows_.size();
    for (std::size_t tile = 0; tile < tiles_; ++tile) rows_.push_back({});
    for (const Place place : places) {
      const Place bit = place % kTileUnits / kTileColumns;
      rows_[first + place / kTileUnits].column[place % kTileColumns] |= 1 << bit;
    }
    return first * sizeof(Tile);
  }

  // Calls visit(place) in rising order.
  template <class Visit>
  void read(std::size_t row, Visit visit) const {
    for (Place tile = 0; tile < tiles_; ++tile) {
      std::uint64_t in_order[kTileUnits / 64] = {};
      for (Place column = 0; column < kTileColumns; ++column) {
        for (unsigned bits = tiles_of(row)[tile].column[column]; bits; bits &= bits - 1) {
          const Place place = __builtin_ctz(bits) * kTileColumns + column;
          in_order[place / 64] |= std::uint64_t{1} << place % 64;
        }
      }
      for (Place part = 0; part < kTileUnits / 64; ++part) {
        for (auto bits = in_order[part]; bits; bits &= bits - 1) {
          visit(tile * kTileUnits + 64 * part + __builtin_ctzll(bits));
        }
      }
    }
  }

  void prefetch(std::span<const std::uint64_t> rows) const {
    for (const std::size_t row : rows) {
      __builtin_prefetch(tiles_of(row));
      __builtin_prefetch(tiles_of(row) + 1);
    }
  }

  // Adds 1 to each place's count for each of the rows that reach it. The list needs room for
  // kRowsAtOnce more.
  void deliver(std::uint64_t* rows, std::size_t row_count, Count* counts) const {
    std::fill_n(rows + row_count, kRowsAtOnce, 0);
    const std::size_t padded = (row_count + kRowsAtOnce - 1) / kRowsAtOnce * kRowsAtOnce;
    kernels_.count_rows(rows_.data(), tiles_, rows, padded, counts);
  }

 private:
  const Tile* tiles_of(std::size_t row) const { return &rows_[row / sizeof(Tile)]; }

  const Kernels& kernels_;
  std::size_t tiles_;
  Buffer<Tile> rows_;
};

}  // namespace stdpnet

#pragma once

#include <span>
#include <vector>

#include "engine/kernels.hpp"
#include "support/buffer.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// Inhibitory rows as bitmaps. On grids up to about size 130 an inhibitory unit reaches so many of
// the others that adding up whole bitmaps is several times faster than visiting each target.
class DenseRows {
 public:
  DenseRows(const Kernels& kernels, Unit targets)
      : kernels_(kernels), tiles_(tiled(targets) / kTileUnits) {}

  // Whether a bitmap takes at most 4 bytes for each of this many synapses.
  bool suits(std::size_t synapses) const { return 4 * synapses >= tiles_ * sizeof(Tile); }

  // Returns the row's number. Its targets are counted from `first`.
  std::size_t add(std::span<const Unit> targets, Unit first) {
    const std::size_t start = rows_.size();
    for (std::size_t tile = 0; tile < tiles_; ++tile) rows_.push_back({});
    for (Unit target : targets) {
      target -= first;
      rows_[start + target / kTileUnits].word[target % kTileWords] |= 1u << bit_of(target);
    }
    return start / tiles_;
  }

  void read(std::size_t row, Unit first, std::vector<Unit>& targets) const {
    const std::size_t start = targets.size();
    for (Unit word = 0; word < tiles_ * kTileWords; ++word) {
      const Unit tile = word / kTileWords, lane = word % kTileWords;
      for (auto bits = rows_[row * tiles_ + tile].word[lane]; bits; bits &= bits - 1) {
        targets.push_back(first + tile * kTileUnits + __builtin_ctz(bits) * kTileWords + lane);
      }
    }
    std::sort(targets.begin() + start, targets.end());
  }

  void prefetch(std::size_t row) const {
    __builtin_prefetch(&rows_[row * tiles_]);
    __builtin_prefetch(&rows_[row * tiles_] + 1);
  }

  void inhibit(std::span<const std::uint64_t> rows, std::uint32_t* input) const {
    kernels_.inhibit(rows_.data(), tiles_, rows.data(), rows.size(), input);
  }

 private:
  static Unit bit_of(Unit target) { return target % kTileUnits / kTileWords; }

  const Kernels& kernels_;
  std::size_t tiles_;
  Buffer<Tile> rows_;
};

}  // namespace stdpnet

#pragma once

#include <algorithm>
#include <cmath>

#include "engine/state.hpp"
#include "engine/synapses/plastic_layout.hpp"
#include "model/continuous.hpp"

namespace stdpnet {

// Counts living synapses by their weight's bin and level together, in one pass.
class WeightCensus {
 public:
  explicit WeightCensus(const model::WeightRange& range) : range_(range) {}

  void count(PlasticArrays row, std::uint32_t length) {
    for (std::uint32_t done = 0; done < length; done += kBatch) {
      count_batch(row.keys + done, row.values + done, std::min(kBatch, length - done));
    }
  }

  void add_to(Tally& total) const {
    for (const auto& some : counts_) {
      for (int cell = kPruned + 1; cell < kCells; ++cell) {
        total.levels[cell % kLevels] += some[cell];
        total.weights[cell / kLevels] += some[cell];
      }
    }
  }

 private:
  static constexpr int kLevels = model::kTopLevel + 1;
  static constexpr int kCells = kLevels * kWeightBins;
  static constexpr int kPruned = 0;
  // Neighbours are counted apart, as most weights share a few cells and would wait on each other.
  static constexpr int kApart = 4;

  void count_batch(const std::uint32_t* keys, const float* weights, std::size_t size) {
    const float bins_per_mV = kWeightBins / range_.counted_up_to;
    int cells[kBatch];
    for (std::size_t index = 0; index < size; ++index) {
      const float bin = model::at_most(std::fabs(weights[index]) * bins_per_mV, kWeightBins - 1);
      const int cell = static_cast<int>(bin) * kLevels + range_.level_of(weights[index]);
      const int lives = (keys[index] & kActivationMask) != 0;
      cells[index] = cell & -lives;  // A condition here would keep the loop from being vectorized.
    }
    for (std::size_t index = 0; index < size; ++index) ++counts_[index % kApart][cells[index]];
  }

  model::WeightRange range_;
  std::int64_t counts_[kApart][kCells] = {};
};

}  // namespace stdpnet

#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "activity/bins.hpp"

namespace stdpnet {

// For every two units, the sum over bins of the product of their counts. Only the units that fire
// in a bin cost anything there.
class ProductTally {
 public:
  explicit ProductTally(std::size_t units) : by_unit_(units), products_(units * units) {}

  // Goes unit by unit, so that one row of the matrix is in the cache at a time. Each unit meets
  // those before it, which fills the lower triangle.
  void add(const Bins& bins) {
    bins.check(by_unit_.size());
    std::vector<std::vector<Count>> by_bin(bins.size());
    for (std::uint32_t bin = 0; bin < bins.size(); ++bin) {
      by_bin[bin].reserve(bins[bin].size());
      for (const Unit unit : bins[bin]) {
        std::vector<Count>& own = by_unit_[unit];
        if (own.empty() || own.back().index != bin) own.push_back({bin, 0});
        ++own.back().spikes;
      }
    }
    for (Unit unit = 0; unit < by_unit_.size(); ++unit) {
      double* const row = &products_[unit * by_unit_.size()];
      for (const auto [bin, spikes] : by_unit_[unit]) {
        by_bin[bin].push_back({unit, spikes});
        for (const Count other : by_bin[bin]) row[other.index] += double(spikes) * other.spikes;
      }
      by_unit_[unit].clear();
    }
  }

  // The whole matrix, row by row. The tally has no units afterwards.
  std::vector<double> take() {
    const std::size_t units = std::exchange(by_unit_, {}).size();
    for (std::size_t row = 0; row < units; ++row) {
      for (std::size_t column = 0; column < row; ++column) {
        products_[column * units + row] = products_[row * units + column];
      }
    }
    return std::exchange(products_, {});
  }

 private:
  struct Count {
    std::uint32_t index;  // Of a bin in a unit's list, and of a unit in a bin's.
    std::uint32_t spikes;
  };

  std::vector<std::vector<Count>> by_unit_;
  std::vector<double> products_;
};

}  // namespace stdpnet

#pragma once

#include <cstdint>
#include <vector>

#include "activity/bins.hpp"

namespace stdpnet {

// The sum of each unit's spike counts over bins, and of their squares. An empty bin costs nothing.
class CountTally {
 public:
  struct Sums {
    std::int64_t spikes = 0;
    std::int64_t squares = 0;
    std::int64_t latest_bin = -1;
    std::int64_t in_latest_bin = 0;
  };

  explicit CountTally(std::size_t units) : sums_(units) {}

  // Returns how many different units fired in each bin.
  std::vector<std::int64_t> add(const Bins& bins);

  const std::vector<Sums>& sums() const { return sums_; }

 private:
  std::vector<Sums> sums_;
  std::int64_t bins_ = 0;
};

// For each bin, the sum over its spikes of their units' weights.
std::vector<double> weigh_bins(const Bins& bins, std::span<const double> weights);

}  // namespace stdpnet

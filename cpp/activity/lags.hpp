#pragma once

#include <cstdint>
#include <vector>

#include "activity/bins.hpp"

namespace stdpnet {

// As numpy.correlate, but it skips the zeros of `later`, which most bins of a recording are.
inline std::vector<double> correlate_counts(std::span<const double> earlier,
                                            std::span<const double> later) {
  require(earlier.size() >= later.size(), "the earlier counts must reach further back");
  std::vector<double> sums(earlier.size() - later.size() + 1);
  for (std::size_t bin = 0; bin < later.size(); ++bin) {
    const double count = later[bin];
    if (count == 0) continue;
    for (std::size_t shift = 0; shift < sums.size(); ++shift) {
      sums[shift] += count * earlier[bin + shift];
    }
  }
  return sums;
}

// Counts the pairs of spikes of one and the same unit, by how many bins lie between them.
class OwnLagTally {
 public:
  OwnLagTally(std::size_t units, std::size_t longest_lag)
      : recent_(units), pairs_(longest_lag + 1) {}

  // `places` number the bins, and rise. A leap of more than the longest lag parts two stretches.
  void add(const Bins& bins, std::span<const std::int64_t> places) {
    bins.check(recent_.size());
    require(places.size() == bins.size(), "every bin needs a place");
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      require(places[bin] > latest_place_, "places must rise");
      latest_place_ = places[bin];
      for (const Unit unit : bins[bin]) add_spike(recent_[unit], latest_place_);
    }
  }

  const std::vector<std::int64_t>& pairs() const { return pairs_; }

 private:
  void add_spike(std::vector<std::int64_t>& recent, std::int64_t place) {
    const auto lags = static_cast<std::int64_t>(pairs_.size());
    std::erase_if(recent, [&](std::int64_t earlier) { return place - earlier >= lags; });
    for (const std::int64_t earlier : recent) ++pairs_[place - earlier];
    recent.push_back(place);
  }

  std::vector<std::vector<std::int64_t>> recent_;
  std::vector<std::int64_t> pairs_;
  std::int64_t latest_place_ = -1;
};

}  // namespace stdpnet

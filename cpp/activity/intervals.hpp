#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "activity/bins.hpp"

namespace stdpnet {

// Sums over the intervals between each unit's spikes, and a histogram of all units' intervals.
class IntervalTally {
 public:
  struct Sums {
    double spikes = 0;
    double intervals = 0;
    // Measured from the first interval, the variance of a regular train is not lost in rounding.
    double first = 0;
    double deviations = 0;
    double squared_deviations = 0;
    // Of each two intervals in a row, a and b, the contrast is |a − b| / (a + b).
    double pairs = 0;
    double contrasts = 0;
    double squared_contrasts = 0;

    double latest_spike = -std::numeric_limits<double>::infinity();
    double latest_interval = kNone;
  };

  // An interval counts in bin floor(interval / width + lead), or in the last if that is beyond it.
  IntervalTally(std::size_t units, std::vector<double> stretch_starts, double width, double lead,
                std::size_t bins);

  // Spikes come in order of time. No interval reaches back before the start of a stretch.
  void add(std::span<const double> times, std::span<const Unit> units);

  const std::vector<Sums>& sums() const { return sums_; }
  const std::vector<std::int64_t>& histogram() const { return histogram_; }

 private:
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

  void add_within_stretch(std::span<const double> times, const Unit* units, double start);

  std::vector<Sums> sums_;
  std::vector<double> stretch_starts_;
  double width_;
  double lead_;
  std::vector<std::int64_t> histogram_;
};

}  // namespace stdpnet

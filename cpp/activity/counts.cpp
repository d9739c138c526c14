#include "activity/counts.hpp"

namespace stdpnet {

std::vector<std::int64_t> CountTally::add(const Bins& bins) {
  bins.check(sums_.size());
  std::vector<std::int64_t> active(bins.size());
  for (std::size_t index = 0; index < bins.size(); ++index) {
    const std::int64_t bin = bins_++;
    std::int64_t newcomers = 0;
    for (const Unit unit : bins[index]) {
      Sums& own = sums_[unit];
      const std::int64_t earlier = own.in_latest_bin * (own.latest_bin == bin);
      newcomers += earlier == 0;
      own.spikes += 1;
      own.squares += 2 * earlier + 1;  // (n + 1)² − n²
      own.latest_bin = bin;
      own.in_latest_bin = earlier + 1;
    }
    active[index] = newcomers;
  }
  return active;
}

std::vector<double> weigh_bins(const Bins& bins, std::span<const double> weights) {
  bins.check(weights.size());
  std::vector<double> sums(bins.size());
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    double sum = 0;
    for (const Unit unit : bins[bin]) sum += weights[unit];
    sums[bin] = sum;
  }
  return sums;
}

}  // namespace stdpnet

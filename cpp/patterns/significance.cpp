#include "patterns/significance.hpp"

#include <cmath>
#include <numbers>

namespace stdpnet {
namespace {

double log_normal_tail(double z) {
  if (z < 30) return std::log(0.5 * std::erfc(z / std::numbers::sqrt2));
  return -0.5 * z * z - std::log(z * std::sqrt(2 * std::numbers::pi));
}

}  // namespace

double z_of(double log_p) {
  double low = 0, high = 100;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2;
    (log_normal_tail(middle) > log_p ? low : high) = middle;
  }
  return low;
}

Significance::Significance(const PatternKernels& kernels, const Raster& raster, int jitter,
                           int episode_gap)
    : kernels_(kernels),
      raster_(raster),
      jitter_(jitter),
      episode_gap_(episode_gap),
      log_factorial_{0} {
  for (Unit unit = 0; unit < raster.units(); ++unit) {
    for (std::size_t n = log_factorial_.size(); n <= raster.spikes(unit).size(); ++n) {
      log_factorial_.push_back(log_factorial_.back() + std::log(static_cast<double>(n)));
    }
  }
}

double Significance::log_tail(std::size_t count, std::size_t trials, double expected) const {
  const double k = static_cast<double>(count), n = static_cast<double>(trials), p = expected / n;
  if (k <= expected) return 0;
  const double odds = p / (1 - p);
  double sum = 1, term = 1;
  for (double more = k; more < n && term > 1e-12 * sum; ++more) {
    sum += term *= odds * (n - more) / (more + 1);
  }
  const double binomial = log_factorial_[trials] - log_factorial_[count] -
                          log_factorial_[trials - count] + k * std::log(p) +
                          (n - k) * std::log1p(-p) + std::log(sum);
  return std::max(binomial, log_normal_tail((k - expected) / std::sqrt(expected * (1 - p))));
}

double Significance::expected_from(std::size_t matches, int shifts) const {
  const auto sum = static_cast<double>(matches);
  return (sum - std::sqrt(sum * clump())) / shifts;
}

// By the units' mean rates, by nearby shifts or by wider ones: whichever gives the most.
double Significance::expected_meetings(std::span<const std::uint32_t> onsets,
                                       std::span<const Item> shifted) const {
  Shifts shifts{raster_.bits(), {}, 0, hollow(), near()};
  auto by_rates = static_cast<double>(onsets.size());
  for (const auto [delay, unit] : shifted) {
    shifts.starts[shifts.spikes++] = raster_.first_bit(unit) + delay;
    by_rates *= raster_.on_share(unit);
  }
  const Matches matches = kernels_.match_shifts(shifts, onsets.data(), onsets.size());
  return std::max(
      {by_rates, expected_from(matches.near, 2 * near()), expected_from(matches.wide, 2 * kWide)});
}

// Two bursts that meet give several occurrences at once, which are one piece of evidence. The gap
// shrinks for frequent patterns, so that chance merges only about one occurrence in twenty.
std::size_t Significance::episodes(std::span<const std::uint32_t> onsets, double expected) const {
  const double gap = std::min<double>(episode_gap_, 0.05 * raster_.steps() / expected);
  std::size_t count = 0;
  double next = 0;
  for (const std::uint32_t onset : onsets) {
    if (onset < next) continue;
    ++count;
    next = onset + gap;
  }
  return count;
}

Significance::Verdict Significance::assess(Unit first, std::span<const Item> items,
                                           std::span<const std::uint32_t> onsets, double enough,
                                           std::vector<std::uint32_t>& scratch) const {
  Verdict weakest{-INFINITY, 0};
  // Each bit says whether an item is in the shifted part. The first spike never is. Shifting them
  // all costs the most, so it comes last.
  for (unsigned split = 1; split < 1u << items.size() && weakest.log_p <= enough; ++split) {
    std::span<const std::uint32_t> staying = raster_.spikes(first);
    Item shifted[4];
    std::size_t shifted_count = 0;
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (split >> index & 1) {
        shifted[shifted_count++] = items[index];
      } else {
        raster_.filter(staying, items[index], scratch);
        staying = scratch;
      }
    }
    const double expected = expected_meetings(staying, {shifted, shifted_count});
    const double log_p = log_tail(episodes(onsets, expected), staying.size(), expected);
    if (log_p > weakest.log_p) weakest = {log_p, expected};
  }
  return weakest;
}

}  // namespace stdpnet

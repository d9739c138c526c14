#pragma once

#include <span>
#include <vector>

#include "patterns/raster.hpp"

namespace stdpnet {

// The analytic test, which docs/patterns.md explains. A pattern is chance if its spikes can be
// split into two parts that meet no more often than they do when one part is shifted by a few
// steps.
class Significance {
 public:
  struct Verdict {
    double log_p;
    double expected;
  };

  Significance(const PatternKernels& kernels, const Raster& raster, int jitter, int episode_gap);

  // Shifts up to `hollow` still match the pattern's own spikes. `near` more lie close to it.
  int hollow() const { return 2 * jitter_; }
  int near() const { return std::clamp(10 * clump() / 3, 10, kWide); }
  // One spike matches at this many neighbouring shifts.
  int clump() const { return 2 * jitter_ + 1; }

  // ln P(at least `count` of `trials`), or the normal approximation where that is larger.
  double log_tail(std::size_t count, std::size_t trials, double expected) const;

  // Matches at `shifts` shifts, as an expected count at one. One standard error is taken off, since
  // the largest of several such estimates is used.
  double expected_from(std::size_t matches, int shifts) const;

  // The split that best explains the occurrences, or the first whose ln p exceeds `enough`.
  Verdict assess(Unit first, std::span<const Item> items, std::span<const std::uint32_t> onsets,
                 double enough, std::vector<std::uint32_t>& scratch) const;

 private:
  double expected_meetings(std::span<const std::uint32_t> onsets,
                           std::span<const Item> shifted) const;
  std::size_t episodes(std::span<const std::uint32_t> onsets, double expected) const;

  const PatternKernels& kernels_;
  const Raster& raster_;
  int jitter_;
  int episode_gap_;
  std::vector<double> log_factorial_;
};

// The z whose normal tail is exp(log_p).
double z_of(double log_p);

}  // namespace stdpnet

#pragma once

// The pattern search's inner loops. See simd.hpp for why nothing here has member functions.

#include <cstddef>
#include <cstdint>

namespace stdpnet {

constexpr unsigned kGroupUnits = 32;

// The correlogram of some onsets with one group of units.
struct Scan {
  const std::uint32_t* raster;  // One word a step, with a bit for each unit.
  const std::uint32_t* onsets;
  std::uint32_t onset_count;
  int first_delay;
  int last_delay;
  const std::uint32_t* least;  // For each unit, the count worth reporting.

  // A count must also stand this many SDs above those at the `near` delays on either side, beyond
  // the `hollow` next to it. See Significance.
  float least_z;
  int hollow;
  int near;
  float clump;
};

struct Peak {
  std::uint32_t unit;  // Within the group.
  int delay;
  std::uint32_t count;
  std::uint32_t near_sum;
};

// Part of a pattern, to be matched at the shifts around each of some onsets.
struct Shifts {
  const std::uint8_t* bits;  // Units' rasters, one bit a step.
  std::size_t starts[4];     // For each spike: its unit's first bit, plus its delay.
  std::size_t spikes;
  int hollow;
  int near;
};

// The shifts on each side that one read of the raster covers.
constexpr int kWide = 56;

struct Matches {
  std::size_t near;
  std::size_t wide;
};

struct PatternKernels {
  // `counts` needs kGroupUnits rows of `stride`, at least 32 more than the delays that are read.
  std::size_t (*find_peaks)(const Scan&, std::uint32_t* counts, std::size_t stride, Peak*);

  Matches (*match_shifts)(const Shifts&, const std::uint32_t* onsets, std::size_t count);
};

// clang-format off
namespace baseline { extern const PatternKernels pattern_kernels; }
namespace avx2 { extern const PatternKernels pattern_kernels; }
namespace avx512 { extern const PatternKernels pattern_kernels; }
// clang-format on

}  // namespace stdpnet

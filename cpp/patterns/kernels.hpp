#pragma once

// The pattern search's vector loop. See simd.hpp for why nothing here has member functions.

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

// `counts` needs kGroupUnits rows of `stride`, at least 32 more than the delays that are read.
using FindPeaks = std::size_t (*)(const Scan&, std::uint32_t* counts, std::size_t stride, Peak*);

// clang-format off
namespace baseline { extern const FindPeaks find_peaks; }
namespace avx2 { extern const FindPeaks find_peaks; }
namespace avx512 { extern const FindPeaks find_peaks; }
// clang-format on

}  // namespace stdpnet

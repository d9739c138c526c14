// Compiled once for each instruction set.

#include "patterns/kernels.hpp"

#include "support/simd.hpp"

namespace stdpnet {
namespace {

using namespace simd;

void correlate(const Scan& scan, int first, int last, std::uint32_t* counts, std::size_t stride) {
  for (std::size_t done = 0; done < scan.onset_count; done += kMostCounted) {
    const std::uint32_t* const onsets = scan.onsets + done;
    const std::size_t left = scan.onset_count - done;
    for (int delay = first; delay <= last; delay += kLanes) {
      const std::uint32_t* const words = scan.raster + delay;
      const BitCounts found =
          count_bits(left < kMostCounted ? left : kMostCounted,
                     [=](std::size_t index) { return load<Words>(words + onsets[index]); });
      std::uint32_t* column = counts + (delay - first);
#pragma GCC unroll 32
      for (unsigned unit = 0; unit < kGroupUnits; ++unit, column += stride) {
        store(column, done ? load<Words>(column) + found.of(unit) : found.of(unit));
      }
    }
  }
}

inline Words sum_near(const Scan& scan, const std::uint32_t* counts) {
  Words before{}, after{};
  for (int shift = scan.hollow + 1; shift <= scan.hollow + scan.near; ++shift) {
    before += load<Words>(counts - shift);
    after += load<Words>(counts + shift);
  }
  return before + after;
}

// Errs towards yes, since the exact test follows.
inline Mask stands_out(const Scan& scan, Words counts, Words near_sum) {
  const Floats sum = to_floats((Ints)near_sum);
  const Floats expected = (sum - sqrt(sum * scan.clump)) * (0.4999f / scan.near);
  const Floats excess = to_floats((Ints)counts) - expected;
  const Floats variance = expected * (1 - expected * (1.0f / scan.onset_count));
  return less(Floats{}, excess) &
         less(variance * (0.999f * scan.least_z * scan.least_z), excess * excess);
}

std::size_t peaks_of(const Scan& given, std::uint32_t* counts, std::size_t stride, Peak* peaks) {
  const Scan scan = given;
  const int reach = scan.hollow + scan.near;
  correlate(scan, scan.first_delay - reach, scan.last_delay + reach, counts, stride);

  Peak* peak = peaks;
  for (unsigned unit = 0; unit < kGroupUnits; ++unit) {
    if (scan.least[unit] > scan.onset_count) continue;
    const Ints too_few = Ints{} + static_cast<int>(scan.least[unit] - 1);
    const std::uint32_t* at = counts + unit * stride + reach;
    for (int delay = scan.first_delay; delay <= scan.last_delay; delay += kLanes, at += kLanes) {
      const auto found = load<Words>(at);
      Mask high = less(too_few, (Ints)found);
      if (!bits(high)) continue;
      high &= first_lanes(scan.last_delay - delay + 1);
      const Words near_sum = sum_near(scan, at);
      if (scan.near) high &= stands_out(scan, found, near_sum);
      for (unsigned lanes = bits(high); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        *peak++ = {unit, delay + lane, at[lane], near_sum[lane]};
      }
    }
  }
  return peak - peaks;
}

}  // namespace

const FindPeaks STDPNET_ISA::find_peaks = peaks_of;

}  // namespace stdpnet

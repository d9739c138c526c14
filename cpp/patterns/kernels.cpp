// Compiled once for each instruction set.

#include "patterns/kernels.hpp"

#include "support/simd.hpp"

namespace stdpnet {
namespace {

using namespace simd;

[[gnu::always_inline]] inline BitCounts count_at(const Scan& scan, int delay, std::size_t done) {
  const std::uint32_t *const words = scan.raster + delay, *const onsets = scan.onsets + done;
  const std::size_t left = scan.onset_count - done;
  return count_bits(left < kMostCounted ? left : kMostCounted,
                    [=](std::size_t index) { return load<Words>(words + onsets[index]); });
}

// Most correlograms of sparse data have no peak, which shows without unpacking their counts.
bool may_have_peaks(const Scan& scan) {
  if (scan.onset_count > kMostCounted) return true;
  std::uint32_t least = kMostCounted;
  for (unsigned unit = 0; unit < kGroupUnits; ++unit) {
    least = scan.least[unit] < least ? scan.least[unit] : least;
  }
  const Words too_few = Words{} + (least - 1) * 0x01010101;
  for (int delay = scan.first_delay; delay <= scan.last_delay; delay += kLanes) {
    Words excess{};
    for (const Words bytes : count_at(scan, delay, 0).bytes)
      excess |= subtract_bytes(bytes, too_few);
    if (bits(any_of(excess, ~0u))) return true;
  }
  return false;
}

void correlate(const Scan& scan, int first, int last, std::uint32_t* counts, std::size_t stride) {
  for (std::size_t done = 0; done < scan.onset_count; done += kMostCounted) {
    for (int delay = first; delay <= last; delay += kLanes) {
      const BitCounts found = count_at(scan, delay, done);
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

std::size_t find_peaks(const Scan& given, std::uint32_t* counts, std::size_t stride, Peak* peaks) {
  const Scan scan = given;
  if (!may_have_peaks(scan)) return 0;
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

// Not a vector loop, but it needs the processor's own bit count.
template <std::size_t kSpikes>
Matches match_shifts_of(const Shifts shifts, const std::uint32_t* onsets, std::size_t count) {
  constexpr std::uint64_t kAll = (std::uint64_t{1} << kWide) - 1;
  const std::uint64_t near_after = kAll >> (kWide - shifts.near);
  const std::uint64_t near_before = kAll ^ kAll >> shifts.near;
  const auto run_from = [&](std::size_t bit) {
    return load<std::uint64_t>(shifts.bits + bit / 8) >> bit % 8;
  };
  Matches matches{};
  for (std::size_t index = 0; index < count; ++index) {
    std::uint64_t before = kAll, after = kAll;
    for (std::size_t spike = 0; spike < kSpikes; ++spike) {
      before &= run_from(shifts.starts[spike] + onsets[index] - shifts.hollow - kWide);
      after &= run_from(shifts.starts[spike] + onsets[index] + shifts.hollow + 1);
    }
    matches.near +=
        __builtin_popcountll(before & near_before) + __builtin_popcountll(after & near_after);
    matches.wide += __builtin_popcountll(before) + __builtin_popcountll(after);
  }
  return matches;
}

Matches match_shifts(const Shifts& shifts, const std::uint32_t* onsets, std::size_t count) {
  constexpr decltype(&match_shifts_of<1>) kBySpikes[] = {match_shifts_of<1>, match_shifts_of<2>,
                                                         match_shifts_of<3>, match_shifts_of<4>};
  return kBySpikes[shifts.spikes - 1](shifts, onsets, count);
}

}  // namespace

const PatternKernels STDPNET_ISA::pattern_kernels{find_peaks, match_shifts};

}  // namespace stdpnet

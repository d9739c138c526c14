// Compiled once for each instruction set. Lanes never mix, so every width gives the same bits.

#include "engine/kernels.hpp"

#include "support/simd.hpp"

namespace stdpnet {
namespace {

using namespace simd;

void integrate(const Membranes& given, std::uint32_t* input, std::uint64_t* at_threshold) {
  const Membranes units = given;  // A copy cannot alias the stores below.
  for (std::size_t group = 0; group < units.groups; ++group) {
    std::uint64_t below = 0;
    for (unsigned lane = 0; lane < 64; lane += kLanes) {
      const std::size_t unit = 64 * group + lane;
      const auto counts = load<Words>(input + unit);
      const Floats excitation =
          to_floats((Ints)(counts % kInhibitoryInput)) * load<Floats>(units.psp_excitatory + unit);
      const Floats inhibition = to_floats((Ints)(counts / kInhibitoryInput)) * units.psp_inhibitory;
      const Floats potential = load<Floats>(units.potential + unit) + (excitation + inhibition);
      below |= std::uint64_t{bits(less(potential, splat(units.threshold)))} << lane;
      store(units.potential + unit, potential * units.leak);
      store(input + unit, Words{});
    }
    at_threshold[group] = ~below;
  }
}

inline Floats power(const Powers& powers, Ints n) {
  return lookup(powers.high, n >> 4) * lookup(powers.low, n);
}

// Potentiation by the targets' spikes since the row was last updated, taken newest first. All
// values are referred back to that moment, so that decay becomes one factor at the end.
template <bool kHoldFloor>
struct CatchUp {
  Floats gain{};
  Floats ceiling = splat(__builtin_inff());  // Where L ends if it was held at the upper edge.
  Floats floor{};                            // Where L ends if it was held at the lower edge.

  // Takes the four spikes in one history word, and says whether older ones may count too.
  [[gnu::always_inline]] bool take(const RowContext& context, Words stamps, Ints from, float trace,
                                   Floats lower, Floats upper) {
    Mask counts{};
    for (int shift = 0; shift < 32; shift += 8) {
      const Ints lag = (Ints)((stamps >> shift) & 255) - (from + 1);
      counts = less(Ints{} - 1, lag);
      const Floats growth = power(context.growth, lag);
      ceiling = select(counts, min(ceiling, upper * growth + gain), ceiling);
      gain = select(counts, gain + trace * power(context.gain, lag), gain);
      if constexpr (kHoldFloor) {
        floor = select(counts, max(floor, lower * context.decay[1] * growth + gain), floor);
      }
    }
    return bits(counts);
  }
};

template <bool kHoldFloor>
std::uint32_t update_lanes(const RowContext& context, const RowUpdate& given,
                           std::uint32_t* unsettled) {
  const RowUpdate row = given;
  const float decay = context.decay[row.until - row.from];
  std::uint32_t unsettled_count = 0;

  for (std::uint32_t first = 0; first < row.count; first += kLanes) {
    const std::uint32_t* keys = row.keys + first;
    const auto history = [keys](const HistoryRecord* plane) {
      return gather_records([=](int lane) { return plane + (keys[lane] >> kActivationBits); });
    };
    const Ints activation = (Ints)(load<Words>(keys) & kActivationMask);
    const Ints level = activation - (activation >> 2);
    const Mask alive =
        less(lane_numbers(), Ints{} + static_cast<int>(row.count - first)) & less(Ints{}, level);
    const Mask at_top = less(Ints{} + 2, level);
    const Mask at_floor = context.pruning ? Mask{} : less(level, Ints{} + 2);
    const Floats lower = to_floats(level) * context.band_spacing;
    const Floats upper = lower + context.band_width;
    const Floats before = load<Floats>(row.values + first);

    CatchUp<kHoldFloor> sum;
    Columns newest{};
    if (row.trace > 0 || row.fires) newest = history(context.history);
    if (row.trace > 0) {
      const Ints from = (Ints)select(alive, (Floats)(Ints{} + row.from), (Floats)(Ints{} + 255));
      const auto take = [&](Words stamps) __attribute__((always_inline)) {
        return sum.take(context, stamps, from, row.trace, lower, upper);
      };
      bool more = take(newest.word[1]) && take(newest.word[2]) && take(newest.word[3]);
      for (const HistoryRecord* plane = context.history; more;) {
        const Columns older = history(plane += context.plane_size);
        for (int word = 0; word < 4 && more; ++word) more = take(older.word[word]);
      }
    }

    Floats unbounded = before + sum.gain;
    Mask moved = less(before * decay, lower);
    if constexpr (kHoldFloor) {
      unbounded = select(at_floor, max(unbounded, sum.floor), unbounded);
      moved &= ~at_floor;
    }
    moved |= less(sum.ceiling, unbounded) & ~at_top;
    Floats value = min(unbounded, sum.ceiling) * decay;
    if constexpr (kHoldFloor) value = select(at_floor, max(value, lower), value);

    if (row.fires) {
      const Ints since_spike = row.until - (Ints)(newest.word[1] & 255);
      const Floats target_trace =
          (Floats)(newest.word[0] & 0x7fffffff) * power(context.trace_decay, since_spike);
      const Mask target_fires = less((Ints)newest.word[0], Ints{});
      value = value * context.decay[1] +
              (select(target_fires, splat(row.trace_then), Floats{}) - target_trace);
    }
    moved |= (less(upper, value) & ~at_top) | (less(value, lower) & ~at_floor);

    store_where(alive & ~moved, row.values + first, min(max(value, lower), upper));
    for (unsigned lanes = bits(alive & moved); lanes; lanes &= lanes - 1) {
      unsettled[unsettled_count++] = first + __builtin_ctz(lanes);
    }
  }
  return unsettled_count;
}

std::uint32_t update_row(const RowContext& context, const RowUpdate& row,
                         std::uint32_t* unsettled) {
  // Decay presses L against the lowest band's edge only if that edge is above zero.
  const bool hold_floor = !context.pruning && context.band_spacing > 0;
  return hold_floor ? update_lanes<true>(context, row, unsettled)
                    : update_lanes<false>(context, row, unsettled);
}

}  // namespace

const Kernels STDPNET_KERNELS{integrate, update_row};

}  // namespace stdpnet

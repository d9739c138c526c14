// The closed form that kernels.hpp derives. Compiled once for each instruction set. Lanes never
// mix, so every width gives the same bits.

#include "engine/synapses/levels/kernels.hpp"

#include "engine/compared.hpp"
#include "engine/synapses/levels/batch.hpp"
#include "model/rules/levels.hpp"
#include "support/simd.hpp"

namespace stdpnet {
namespace {

using namespace simd;

// The loops are compiled for each of these.
enum Edges {
  kShared,  // All levels have one band, which starts at zero.
  kSpaced,
  kFloored,  // They are spaced, and pruning is off: decay presses L against the lowest edge.
};

struct Band {
  Floats lower;
  Floats upper;
};

inline Ints levels_of(Words keys) { return model::level_of((Ints)(keys & kActivationMask)); }

template <Edges kEdges>
inline Band band_of(const RowContext& context, Words keys) {
  if constexpr (kEdges == kShared) return {Floats{}, splat(context.bands.width)};
  const Floats level = to_floats(levels_of(keys));
  return {context.bands.lower_edge(level), context.bands.upper_edge(level)};
}

// The sum of the gains, the ceiling and the floor. Spikes are taken newest first, so that `gain`
// is always that of the later spikes.
template <Edges kEdges>
struct CatchUp {
  Floats trace;
  Band band;
  Floats gain = splat(-0.f);  // Unlike +0, this lets the compiler drop the first additions.
  Floats ceiling = splat(__builtin_inff());
  Floats floor{};

  // Takes four spikes. Each byte is a lag, or 0 for no spike.
  [[gnu::always_inline]] void take(const RowContext& context, Words lags) {
    const ByByte growths = product_by_byte<false>(context.growth.high, context.growth.low, lags);
    const ByByte gains = product_by_byte<true>(context.gain.high, context.gain.low, lags);
#pragma GCC unroll 4
    for (int spike = 0; spike < 4; ++spike) {
      const Floats growth = growths.of[spike];
      // For no spike this offers upper + all gains, which L0 + all gains cannot exceed.
      ceiling = min(ceiling, band.upper * growth + gain);
      gain += trace * gains.of[spike];
      if constexpr (kEdges == kFloored) {
        const Floats held = (band.lower - band.lower * context.over[1].loss) * growth + gain;
        floor = select(any_of(lags, 255u << 8 * spike), max(floor, held), floor);
      }
    }
  }
};

// What a spike of the source at `until` adds to L.
inline Floats change_at_spike(const RowContext& context, Pairs target, Floats M_j, int until) {
  const auto [stamps, rest] = target;
  const auto newest = (Ints)(stamps & 255), since = until - newest;
  const Floats trace =
      select(less(Ints{}, newest), splat(context.target_peak), (Floats)(rest & ~kFiresNow));
  const Floats M_i = trace * (lookup(context.target_decay.high.values, since >> 4) *
                              lookup(context.target_decay.low.values, since));
  const Floats S_i = select(less((Ints)rest, Ints{}), splat(1), Floats{});
  return model::change_of_L(splat(1), M_j, S_i, M_i);
}

// Sums up the latest four spikes of each target, with no branch. It delivers the sources' spikes on
// the way.
template <bool kFires, Edges kEdges>
inline void take_recent(const RowContext& context, const RowUpdate& update, Batch& batch) {
  constexpr std::size_t kAhead = 32;
  const RecentSpikes* const recent = context.recent;
  Count* const input = update.input;
  const std::size_t count = batch.count;
  const std::size_t prefetched = context.targets_stay_cached ? 0 : count;
  const auto prefetch_vector = [&](std::size_t at) __attribute__((always_inline)) {
    prefetch_targets(batch.keys + at, recent);
    if constexpr (kFires) prefetch_targets(batch.keys + at, input);
  };
  for (std::size_t at = 0; at < kAhead && at < prefetched; at += kLanes) prefetch_vector(at);

  const auto visit_targets = [&](std::size_t at) {
    return gather_pairs([&](int lane) {
      const std::uint32_t key = batch.keys[at + lane];
      if constexpr (kFires) input[key >> kActivationBits] += key & kActivationMask;
      return recent + (key >> kActivationBits);
    });
  };
  // The targets are visited a vector ahead, which overlaps their loads with the arithmetic.
  Pairs next = visit_targets(0);
  std::uint64_t needs_older = 0;
  for (std::size_t at = 0; at < count; at += kLanes) {
    if (at + kAhead < prefetched) prefetch_vector(at + kAhead);
    const Pairs target = next;
    const auto seen = load<Words>(batch.seen + at);
    const Words lags = subtract_bytes(target.low, seen);
    const Mask has_more = less(Ints{}, (Ints)(lags >> 24)) &
                          less(Ints{}, (Ints)(subtract_bytes(target.high, seen) & 255));
    needs_older = (at % 64 ? needs_older : 0) | std::uint64_t{bits(has_more)} << at % 64;
    batch.needs_older[at / 64] = needs_older;
    if constexpr (kFires) {
      const auto M_j = load<Floats>(batch.changes + at);
      store(batch.changes + at, change_at_spike(context, target, M_j, update.until));
    }
    if (at + kLanes < count) next = visit_targets(at + kLanes);

    CatchUp<kEdges> sum{load<Floats>(batch.traces + at),
                        band_of<kEdges>(context, load<Words>(batch.keys + at))};
    sum.take(context, lags);
    store(batch.gains + at, sum.gain);
    store(batch.ceilings + at, sum.ceiling);
    if constexpr (kEdges == kFloored) store(batch.floors + at, sum.floor);
  }
}

// Goes on through the older spikes, for one vector of the batch's synapses.
template <Edges kEdges>
inline void take_older_at(const RowContext& context, const std::uint32_t* at,
                          const std::uint8_t* const* stamps, Batch& batch) {
  const auto words_of = [&](const std::uint32_t* column) {
    return gather<Words>([&](int lane) { return column[at[lane]]; });
  };
  const auto floats_of = [&](const float* column) {
    return gather<Floats>([&](int lane) { return column[at[lane]]; });
  };
  CatchUp<kEdges> sum{floats_of(batch.traces), band_of<kEdges>(context, words_of(batch.keys)),
                      floats_of(batch.gains), floats_of(batch.ceilings)};
  if constexpr (kEdges == kFloored) sum.floor = floats_of(batch.floors);

  Words seen = words_of(batch.seen);
  const auto take_any = [&](Words older) {
    const Words lags = subtract_bytes(older, seen);
    if (!bits(any_of(lags, ~0u))) return false;
    // A lane that has finished may run on into another unit's stamps.
    seen = (Words)select(any_of(lags, 255u << 24), (Floats)seen, (Floats)~Words{});
    sum.take(context, lags);
    return true;
  };
  for (std::size_t done = 0;; done += 8) {
    const Pairs older = gather_pairs([&](int lane) { return stamps[lane] + done; });
    if (!take_any(older.low) || !take_any(older.high)) break;
  }

#pragma GCC unroll 16
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    batch.gains[at[lane]] = sum.gain[lane];
    batch.ceilings[at[lane]] = sum.ceiling[lane];
    if constexpr (kEdges == kFloored) batch.floors[at[lane]] = sum.floor[lane];
  }
}

// A few fast-firing targets would make whole vectors dig through long histories. So their synapses
// are picked out, and taken together.
template <Edges kEdges>
inline void take_older(const RowContext& context, Batch& batch) {
  std::uint32_t at[kBatchRoom];
  const std::uint8_t* stamps[kBatchRoom];
  std::size_t count = 0;
  for (std::uint32_t first = 0; first < batch.count; first += 64) {
    for (std::uint64_t lanes = batch.needs_older[first / 64]; lanes; lanes &= lanes - 1, ++count) {
      at[count] = first + __builtin_ctzll(lanes);
      const std::uint32_t target = batch.keys[at[count]] >> kActivationBits;
      stamps[count] = context.older[target].stamps + first_older(context.recent[target].rest);
      __builtin_prefetch(stamps[count]);
    }
  }
  for (std::size_t lane = count; lane < count + kLanes; ++lane) {
    at[lane] = static_cast<std::uint32_t>(batch.count);  // A synapse that does nothing.
    stamps[lane] = context.older->stamps;
  }
  for (std::size_t done = 0; done < count; done += kLanes) {
    take_older_at<kEdges>(context, at + done, stamps + done, batch);
  }
}

// Leaves the new L in the batch, except where the level may change. Those synapses are listed, by
// their position in the batch.
template <bool kFires, Edges kEdges>
inline std::size_t finish(const RowContext& context, Batch& batch, Unsettled* unsettled) {
  std::size_t unsettled_count = 0;
  for (std::size_t at = 0, count = batch.count; at < count; at += kLanes) {
    const auto keys = load<Words>(batch.keys + at);
    const auto [lower, upper] = band_of<kEdges>(context, keys);
    const Mask can_rise = model::can_rise(Compared<Ints>{levels_of(keys)});
    const Mask can_fall = model::can_fall(Compared<Ints>{levels_of(keys)}, context.pruning);
    const auto before = load<Floats>(batch.values + at);
    const auto loss = load<Floats>(batch.losses + at);
    const auto ceiling = load<Floats>(batch.ceilings + at);

    Floats unbounded = before + load<Floats>(batch.gains + at);
    if constexpr (kEdges == kFloored) {
      unbounded = select(can_fall, unbounded, max(unbounded, load<Floats>(batch.floors + at)));
    }
    Mask rose = less(ceiling, unbounded);
    Mask fell = less(before - before * loss, lower);
    Floats value = min(unbounded, ceiling);
    value -= value * loss;
    if constexpr (kEdges == kFloored) value = max(value, lower - lower * context.over[kFires].loss);

    if constexpr (kFires) {
      value += load<Floats>(batch.changes + at);
      rose |= less(upper, value);
      fell |= less(value, lower);
    }
    const Mask moved = (rose & can_rise) | (fell & can_fall);
    store(batch.values + at, select(moved, before, min(max(value, lower), upper)));
    for (unsigned lanes = bits(moved); lanes; lanes &= lanes - 1) {
      unsettled[unsettled_count++].position = static_cast<std::uint32_t>(at) + __builtin_ctz(lanes);
    }
  }
  return unsettled_count;
}

template <bool kFires, Edges kEdges>
BatchDone update_batch_as(const RowContext& context, const RowUpdate& update, const LevelRow* rows,
                          std::size_t row_count, Unsettled* unsettled) {
  Batch batch;
  stage_levels<kFires>(context, update, rows, row_count, batch);
  take_recent<kFires, kEdges>(context, update, batch);
  take_older<kEdges>(context, batch);
  const std::size_t unsettled_count = finish<kFires, kEdges>(context, batch, unsettled);
  unstage<kFires>(batch, rows, update.arrays.values);
  locate(rows, unsettled, unsettled_count);
  return {batch.rows, unsettled_count};
}

BatchDone update_batch(const RowContext& context, const RowUpdate& update, const LevelRow* rows,
                       std::size_t row_count, Unsettled* unsettled) {
  static constexpr decltype(&update_batch) kVariants[][2] = {
      {update_batch_as<false, kShared>, update_batch_as<true, kShared>},
      {update_batch_as<false, kSpaced>, update_batch_as<true, kSpaced>},
      {update_batch_as<false, kFloored>, update_batch_as<true, kFloored>}};
  const Edges edges = context.bands.spacing == 0 ? kShared : context.pruning ? kSpaced : kFloored;
  return kVariants[edges][update.input != nullptr](context, update, rows, row_count, unsettled);
}

}  // namespace

const LevelKernels STDPNET_ISA::level_kernels{update_batch};

}  // namespace stdpnet

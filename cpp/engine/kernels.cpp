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

// Counts each bit over up to 255 rows: first in nibbles, 15 rows at a time, and then in bytes.
inline void count_bits(const Tile* rows, std::size_t tiles, const std::uint64_t* chosen,
                       std::size_t count, unsigned lane, std::uint32_t* input) {
  Words bytes[8] = {};
  for (std::size_t first = 0; first < count; first += 15) {
    Words nibbles[4] = {};
    const std::size_t last = first + 15 < count ? first + 15 : count;
    for (std::size_t index = first; index < last; ++index) {
      const Tile* tile = rows + chosen[index] * tiles;
      __builtin_prefetch(tile + 2);
      const auto set = load<Words>(tile->word + lane);
      for (int bit = 0; bit < 4; ++bit) nibbles[bit] += set >> bit & 0x11111111;
    }
    for (int bit = 0; bit < 8; ++bit) bytes[bit] += nibbles[bit % 4] >> (bit & 4) & 0x0f0f0f0f;
  }
#pragma GCC unroll 32
  for (int bit = 0; bit < 32; ++bit) {
    std::uint32_t* const units = input + bit * kTileWords + lane;
    const Words high = bit < 24 ? bytes[bit % 8] << (16 - (bit & 24)) : bytes[bit % 8] >> 8;
    store(units, load<Words>(units) + (high & 255 * kInhibitoryInput));
  }
}

void inhibit(const Tile* rows, std::size_t tiles, const std::uint64_t* chosen, std::size_t count,
             std::uint32_t* input) {
  for (std::size_t first = 0; first < count; first += 255) {
    const std::size_t some = count - first < 255 ? count - first : 255;
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      for (unsigned lane = 0; lane < kTileWords; lane += kLanes) {
        count_bits(rows + tile, tiles, chosen + first, some, lane, input + tile * kTileUnits);
      }
    }
  }
}

inline Floats power(const Powers& powers, Words n) {
  return lookup(powers.high, (Ints)(n >> 4)) * lookup(powers.low, (Ints)n);
}

// 1 - k^n. Multiplying by k^n itself, which is nearly 1, would repeat one rounding error forever.
inline Floats loss_over(const Powers& losses, Words n) {
  const Floats high = lookup(losses.high, (Ints)(n >> 4)), low = lookup(losses.low, (Ints)n);
  return (high + low) - high * low;
}

inline Mask first_lanes(std::size_t count) {
  return less(lane_numbers(), Ints{} + static_cast<int>(count));
}

inline Columns history_of(const std::uint32_t* keys, const HistoryRecord* plane) {
  static_assert(sizeof(HistoryRecord) == 1 << kActivationBits);
  const auto* bytes = reinterpret_cast<const char*>(plane);
  return gather_records([=](int lane) { return bytes + (keys[lane] & ~kActivationMask); });
}

// Potentiation by the targets' spikes since the synapses were last updated, taken newest first.
// All values are referred back to that moment, so that decay becomes one factor at the end.
template <bool kHoldFloor>
struct CatchUp {
  Floats trace, lower, upper;
  Floats gain{};
  Floats ceiling = splat(__builtin_inff());  // Where L ends if it was held at the upper edge.
  Floats floor{};                            // Where L ends if it was held at the lower edge.

  // Takes four spikes. Each byte counts the steps up to and including one, or is 0 for none.
  [[gnu::always_inline]] void take(const RowContext& context, Words lags) {
    for (int shift = 0; shift < 32; shift += 8) {
      const Mask counts = any_of(lags, 255u << shift);
      const Floats growth = power(context.growth, lags >> shift);
      ceiling = select(counts, min(ceiling, upper * growth + gain), ceiling);
      gain = select(counts, gain + trace * power(context.gain, lags >> shift), gain);
      if constexpr (kHoldFloor) {
        floor = select(counts, max(floor, (lower - lower * context.loss.low[1]) * growth + gain),
                       floor);
      }
    }
  }
};

inline bool is_full(Words lags) { return bits(any_of(lags, 255u << 24)); }

// What a vector of synapses needs to know of its targets.
struct Targets {
  Words trace;
  Words newest_stamp;
  Words ignored;  // In each byte, the last stamp that the synapse has already seen.
  Words lags[3];
  int full_words;
};

inline void fetch_targets(const RowContext& context, const Staged& batch, std::size_t first,
                          Targets& targets) {
  const Columns record = history_of(batch.keys + first, context.history);
  const Mask has_trace = less(Floats{}, load<Floats>(batch.traces + first));
  const Words from = load<Words>(batch.ticks + first) * 0x01010101;
  targets.ignored = (Words)select(has_trace, (Floats)from, (Floats)~Words{});
  targets.trace = record.word[0];
  targets.newest_stamp = record.word[1] & 255;
  targets.full_words = 0;
  for (int word = 0; word < 3; ++word) {
    targets.lags[word] = subtract_bytes(record.word[1 + word], targets.ignored);
    targets.full_words += is_full(targets.lags[word]);
  }
}

// Leaves the new L in the batch or, for a synapse that may change level, the old one negated.
template <bool kHoldFloor>
[[gnu::always_inline]] inline void update_vector(const RowContext& context, const Staged& batch,
                                                 std::size_t first, const Targets& targets,
                                                 int until, bool fires) {
  const Ints activation = (Ints)(load<Words>(batch.keys + first) & kActivationMask);
  const Ints level = activation - (activation >> 2);
  const Mask below_top = less(level, Ints{} + 3);
  const Mask above_floor = less(Ints{} + !context.pruning, level);
  const Floats lower = to_floats(level) * context.band_spacing;
  const Floats upper = lower + context.band_width;
  const Floats trace = load<Floats>(batch.traces + first);

  CatchUp<kHoldFloor> sum{trace, lower, upper};
  sum.take(context, targets.lags[0]);
  if (targets.full_words > 0) sum.take(context, targets.lags[1]);
  if (targets.full_words > 1) sum.take(context, targets.lags[2]);
  const HistoryRecord* plane = context.history;
  for (bool more = targets.full_words > 2; more;) {
    const Columns older = history_of(batch.keys + first, plane += context.plane_size);
    for (int word = 0; word < 4 && more; ++word) {
      const Words lags = subtract_bytes(older.word[word], targets.ignored);
      sum.take(context, lags);
      more = is_full(lags);
    }
  }

  const Words elapsed = until - load<Words>(batch.ticks + first);
  const Floats loss = loss_over(context.loss, elapsed + fires);
  const Floats before = load<Floats>(batch.values + first);
  Floats unbounded = before + sum.gain;
  if constexpr (kHoldFloor) unbounded = select(above_floor, unbounded, max(unbounded, sum.floor));
  Mask rose = less(sum.ceiling, unbounded), fell = less(before - before * loss, lower);
  Floats value = min(unbounded, sum.ceiling);
  value -= value * loss;
  if constexpr (kHoldFloor) value = max(value, lower - lower * context.loss.low[fires]);

  if (fires) {
    const Floats depression = (Floats)(targets.trace & ~kSignBit) *
                              power(context.trace_decay, until - targets.newest_stamp);
    const Floats potentiation = select(any_of(targets.trace, kSignBit),
                                       trace * power(context.trace_decay, elapsed), Floats{});
    value += potentiation - depression;
    rose |= less(upper, value);
    fell |= less(value, lower);
  }
  const Mask moved = (rose & below_top & less(Ints{}, level)) | (fell & above_floor);
  store(batch.values + first,
        select(moved, (Floats)((Words)before | kSignBit), min(max(value, lower), upper)));
}

// Fetching well ahead of the arithmetic lets the processor decide how deep each history goes while
// it still has work in hand, which hides the cost of guessing wrong.
template <bool kHoldFloor>
void update_staged(const RowContext& context, const Staged batch, std::size_t count, int until,
                   bool fires) {
  constexpr std::size_t kAhead = 24;
  Targets targets[kAhead];
  for (std::size_t start = 0; start < count; start += kAhead * kLanes) {
    std::size_t vectors = (count - start + kLanes - 1) / kLanes;
    if (vectors > kAhead) vectors = kAhead;
    for (std::size_t n = 0; n < vectors; ++n) {
      fetch_targets(context, batch, start + n * kLanes, targets[n]);
    }
    for (std::size_t n = 0; n < vectors; ++n) {
      update_vector<kHoldFloor>(context, batch, start + n * kLanes, targets[n], until, fires);
    }
  }
}

// Copies whole vectors: what overshoots the row is overwritten by the next one.
inline void stage(const RowUpdate& update, const Row row, const Staged& batch, std::size_t at) {
  std::size_t done = 0;
  do {
    store(batch.keys + at + done, load<Words>(update.keys + row.start + done));
    store(batch.values + at + done, load<Floats>(update.values + row.start + done));
    store(batch.ticks + at + done, Ints{} + row.trace.tick);
    store(batch.traces + at + done, splat(row.trace.value));
  } while ((done += kLanes) < row.count);
}

inline Unsettled* unstage(const float* staged, std::uint32_t source, const RowUpdate& update,
                          Unsettled* unsettled) {
  const Row row = update.rows[source];
  std::uint32_t done = 0;
  do {
    const Mask in_row = first_lanes(row.count - done);
    const auto values = load<Words>(staged + done);
    store_where(in_row, update.values + row.start + done, (Floats)(values & ~kSignBit));
    for (unsigned lanes = bits(in_row & any_of(values, kSignBit)); lanes; lanes &= lanes - 1) {
      *unsettled++ = {source, row.start + done + __builtin_ctz(lanes)};
    }
  } while ((done += kLanes) < row.count);
  return unsettled;
}

void deliver(const std::uint32_t* keys, std::size_t count, std::uint32_t* input) {
#pragma GCC unroll 4
  for (std::size_t index = 0; index < count; ++index) {
    input[keys[index] >> kActivationBits] += keys[index] & kActivationMask;
  }
}

BatchDone update_batch(const RowContext& context, const RowUpdate& given,
                       const std::uint32_t* sources, std::size_t source_count,
                       const Staged& scratch, Unsettled* unsettled) {
  const RowUpdate update = given;
  const Staged batch = scratch;
  std::size_t rows = 0, count = 0;
  for (; rows < source_count && count < kBatch; count += update.rows[sources[rows++]].count) {
    stage(update, update.rows[sources[rows]], batch, count);
  }
  store(batch.keys + count, Words{});
  store(batch.traces + count, Floats{});

  if (update.input) deliver(batch.keys, count, update.input);
  if (!context.plasticity) return {rows, 0};
  // Decay presses L against the lowest band's edge only if that edge is above zero.
  const bool hold_floor = !context.pruning && context.band_spacing > 0;
  (hold_floor ? update_staged<true> : update_staged<false>)(context, batch, count, update.until,
                                                            update.input != nullptr);

  Unsettled* end = unsettled;
  for (std::size_t row = 0, at = 0; row < rows; at += update.rows[sources[row++]].count) {
    end = unstage(batch.values + at, sources[row], update, end);
  }
  return {rows, static_cast<std::size_t>(end - unsettled)};
}

}  // namespace

const Kernels STDPNET_KERNELS{integrate, inhibit, update_batch};

}  // namespace stdpnet

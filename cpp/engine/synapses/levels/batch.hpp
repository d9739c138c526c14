#pragma once

// Moves rows into a batch, where they lie end to end for the kernel's vectors, and back out. For
// kernels only: see simd.hpp.

#include "engine/synapses/levels/kernels.hpp"
#include "support/simd.hpp"

namespace stdpnet {
namespace {

using namespace simd;

// Each array has an entry for each synapse.
struct alignas(64) Batch {
  static constexpr std::size_t kRoom = kBatch + kLanes;

  std::uint32_t keys[kRoom];
  float values[kRoom];

  // What the synapses of a row share.
  std::uint32_t seen[kRoom];  // In each byte. Subtracting this turns stamps into lags.
  float traces[kRoom];        // M0
  float losses[kRoom];        // 1 - k_act^N
  float changes[kRoom];       // At first M_j, and then what the source's spike adds to L.

  // What the targets' spikes add up to.
  float gains[kRoom];
  float ceilings[kRoom];
  float floors[kRoom];
  std::uint64_t needs_older[kBatch / 64];  // As bits: whether it missed more than four of them.

  std::size_t rows;
  std::size_t count;
};

// Takes as many rows as fit. It copies whole vectors, and what overshoots a row is overwritten by
// the next one.
template <bool kFires>
inline void stage(const RowContext& context, const RowUpdate& update, const PlasticRow* rows,
                  std::size_t row_count, Batch& batch) {
  const auto [keys, values] = update.arrays;
  const int until = update.until;
  const PlasticRow *row = rows, *const end = rows + row_count;
  std::size_t count = 0;
  for (; row < end && count + row->count <= kBatch; count += row++->count) {
    const int elapsed = until - row->tick;
    const Floats trace = splat(row->trace);
    const Floats loss = splat(context.over[elapsed + kFires].loss);
    const Floats M_j = trace * context.over[elapsed].trace_decay;
    // A source without a trace gains from no spike.
    const Words seen = Words{} + (row->tick * 0x01010101u | -!(row->trace > 0));

    const std::size_t start = row->start, length = row->count, upcoming = row[kRowsAhead].start;
    __builtin_prefetch(keys + upcoming);
    __builtin_prefetch(values + upcoming);
    std::size_t done = 0;
    do {
      __builtin_prefetch(keys + upcoming + done + kLanes);
      __builtin_prefetch(values + upcoming + done + kLanes);
      store(batch.keys + count + done, load<Words>(keys + start + done));
      store(batch.values + count + done, load<Floats>(values + start + done));
      store(batch.seen + count + done, seen);
      store(batch.traces + count + done, trace);
      store(batch.losses + count + done, loss);
      if constexpr (kFires) store(batch.changes + count + done, M_j);
    } while ((done += kLanes) < length);
  }
  batch.rows = row - rows;
  batch.count = count;

  // The last vector is filled with synapses that do nothing.
  store(batch.keys + count, Words{});
  store(batch.values + count, Floats{});
  store(batch.seen + count, ~Words{});
  store(batch.traces + count, Floats{});
  store(batch.losses + count, Floats{});
  store(batch.changes + count, Floats{});
}

template <bool kFires>
inline void unstage(const Batch& batch, const PlasticRow* rows, float* values) {
  const float* staged = batch.values;
  if constexpr (!kFires) {
    __builtin_memcpy(values + rows->start, staged, batch.count * sizeof(float));
    return;
  }
  for (const PlasticRow *row = rows, *const end = rows + batch.rows; row < end; ++row) {
    float* const stored = values + row->start;
    const std::size_t length = row->count;
    std::size_t done = 0;
    do {
      store_where(first_lanes(length - done), stored + done, load<Floats>(staged + done));
    } while ((done += kLanes) < length);
    staged += length;
  }
}

// Turns rising positions in the batch into those in the store.
inline void locate(const PlasticRow* rows, Unsettled* unsettled, std::size_t count) {
  std::uint32_t row = 0, first = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint32_t at = unsettled[index].position;
    while (at >= first + rows[row].count) first += rows[row++].count;
    unsettled[index] = {.row = row, .position = rows[row].start + at - first};
  }
}

}  // namespace
}  // namespace stdpnet

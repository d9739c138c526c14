#pragma once

// The level rule's batch of synapses. For kernels only: see simd.hpp.

#include "engine/synapses/levels/kernels.hpp"
#include "engine/synapses/staging.hpp"

namespace stdpnet {
namespace {

struct Batch : Staged {
  // What the synapses of a row share.
  alignas(
      64) std::uint32_t seen[kBatchRoom];  // In each byte. Subtracting this turns stamps into lags.
  float traces[kBatchRoom];                // M0
  float losses[kBatchRoom];                // 1 - k_act^N
  float changes[kBatchRoom];  // At first M_j, and then what the source's spike adds to L.

  // What the targets' spikes add up to.
  float gains[kBatchRoom];
  float ceilings[kBatchRoom];
  float floors[kBatchRoom];
  std::uint64_t needs_older[kBatch / 64];  // As bits: whether it missed more than four of them.
};

template <bool kFires>
inline void stage_levels(const RowContext& context, const RowUpdate& update, const LevelRow* rows,
                         std::size_t row_count, Batch& batch) {
  const int until = update.until;
  stage(update.arrays, rows, row_count, batch, [&](const LevelRow& row) {
    const int elapsed = until - row.tick;
    // A source without a trace gains from no spike.
    const Words seen = Words{} + (row.tick * 0x01010101u | -!(row.trace > 0));
    const Floats trace = splat(row.trace);
    const Floats loss = splat(context.over[elapsed + kFires].loss);
    const Floats M_j = trace * context.over[elapsed].source_decay;
    return [=, &batch](std::size_t at) {
      store(batch.seen + at, seen);
      store(batch.traces + at, trace);
      store(batch.losses + at, loss);
      if constexpr (kFires) store(batch.changes + at, M_j);
    };
  });
}

// Turns rising positions in the batch into those in the store.
inline void locate(const LevelRow* rows, Unsettled* unsettled, std::size_t count) {
  std::uint32_t row = 0, first = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint32_t at = unsettled[index].position;
    while (at >= first + rows[row].count) first += rows[row++].count;
    unsettled[index] = {.row = row, .position = rows[row].start + at - first};
  }
}

}  // namespace
}  // namespace stdpnet

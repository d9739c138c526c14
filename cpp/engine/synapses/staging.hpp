#pragma once

// Moves rows into a batch, where they lie end to end for a kernel's vectors, and back out. For
// kernels only: see simd.hpp.

#include "engine/synapses/plastic_layout.hpp"
#include "support/simd.hpp"

namespace stdpnet {
namespace {

using namespace simd;

constexpr std::size_t kBatchRoom = kBatch + kLanes;

// A kernel adds columns of its own. Each has an entry for each synapse.
struct alignas(64) Staged {
  std::uint32_t keys[kBatchRoom];
  float values[kBatchRoom];

  std::size_t rows;
  std::size_t count;
};

// Takes as many rows as fit. shared_by(row) gives a function that stores, at a position, one vector
// of each further column. Whole vectors are copied, and what overshoots a row is overwritten by the
// next one. The last vector is filled with synapses that do nothing.
template <class Row, class SharedBy>
[[gnu::always_inline]] inline void stage(PlasticArrays arrays, const Row* rows,
                                         std::size_t row_count, Staged& batch, SharedBy shared_by) {
  const auto [keys, values] = arrays;
  const Row *row = rows, *const end = rows + row_count;
  std::size_t count = 0;
  for (; row < end && count + row->count <= kBatch; count += row++->count) {
    const auto store_shared = shared_by(*row);
    const std::size_t start = row->start, length = row->count, upcoming = row[kRowsAhead].start;
    __builtin_prefetch(keys + upcoming);
    __builtin_prefetch(values + upcoming);
    std::size_t done = 0;
    do {
      __builtin_prefetch(keys + upcoming + done + kLanes);
      __builtin_prefetch(values + upcoming + done + kLanes);
      store(batch.keys + count + done, load<Words>(keys + start + done));
      store(batch.values + count + done, load<Floats>(values + start + done));
      store_shared(count + done);
    } while ((done += kLanes) < length);
  }
  batch.rows = row - rows;
  batch.count = count;
  store(batch.keys + count, Words{});
  store(batch.values + count, Floats{});
  shared_by(Row{})(count);
}

// Rows that do not fire lie end to end in the store too.
template <bool kFires, class Row>
inline void unstage(const Staged& batch, const Row* rows, float* values) {
  const float* staged = batch.values;
  if constexpr (!kFires) {
    __builtin_memcpy(values + rows->start, staged, batch.count * sizeof(float));
    return;
  }
  for (const Row *row = rows, *const end = rows + batch.rows; row < end; ++row) {
    float* const stored = values + row->start;
    const std::size_t length = row->count;
    std::size_t done = 0;
    do {
      store_where(first_lanes(length - done), stored + done, load<Floats>(staged + done));
    } while ((done += kLanes) < length);
    staged += length;
  }
}

// On large grids the targets' data is far out of the cache, and only asking early hides that.
template <class... Arrays>
[[gnu::always_inline]] inline void prefetch_targets(const std::uint32_t* keys,
                                                    const Arrays*... by_place) {
#pragma GCC unroll 16
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    (__builtin_prefetch(by_place + (keys[lane] >> kActivationBits)), ...);
  }
}

}  // namespace
}  // namespace stdpnet

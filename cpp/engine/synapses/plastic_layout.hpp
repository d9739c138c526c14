#pragma once

// How plastic synapses lie in memory: a key and a value each, of 4 bytes, in rows by source. This
// is plain data, which kernels may use.

#include <cstddef>
#include <cstdint>

namespace stdpnet {

// A key holds the target's place above the activation A.
constexpr int kActivationBits = 4;
constexpr std::uint32_t kActivationMask = (1 << kActivationBits) - 1;

struct PlasticArrays {
  std::uint32_t* keys;
  float* values;
};

// Synapses of one source, and what they have seen of it.
template <class TraceValue>
struct PlasticRow {
  std::uint32_t start;
  std::uint32_t count;
  int tick;          // Where the values stand: just after the source's last spike, or at 0.
  TraceValue trace;  // The source's, at that tick.
};

// Most rows are shorter than a vector, so kernels lay them end to end in batches of up to this many
// synapses.
constexpr std::uint32_t kBatch = 512;

// Kernels fetch ahead, so a list of rows must be followed by this many that can be read.
constexpr std::size_t kRowsAhead = 12;

// With more targets than this, they also fetch ahead the targets' data.
constexpr std::uint32_t kPlacesThatStayCached = 50'000;

}  // namespace stdpnet

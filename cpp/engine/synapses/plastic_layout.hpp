#pragma once

// How plastic synapses lie in memory: a key and a value each, of 4 bytes, in rows by source. This
// is plain data, which kernels may use.

#include <cstdint>

namespace stdpnet {

// A key holds the target's place above the activation A.
constexpr int kActivationBits = 4;
constexpr std::uint32_t kActivationMask = (1 << kActivationBits) - 1;

struct PlasticArrays {
  std::uint32_t* keys;
  float* values;
};

// One source's synapses.
struct PlasticRow {
  std::uint32_t start;
  std::uint32_t count;
  int tick;     // Where the values stand: just after the source's last spike, or at 0.
  float trace;  // For a fast path: the source's trace at that tick, in the same cache line.
};

}  // namespace stdpnet

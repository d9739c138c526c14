#pragma once

// The two vector loops, and the plain data that they work on. See simd.hpp for why nothing here
// has member functions.

#include <cstddef>
#include <cstdint>

namespace stdpnet {

// Input is counted, not summed in mV, so that the order of delivery cannot matter: the low half
// of a word adds up excitatory activations and the high half counts inhibitory spikes.
constexpr std::uint32_t kInhibitoryInput = 1 << 16;

struct Membranes {
  float* potential;
  const float* psp_excitatory;
  float psp_inhibitory;
  float threshold;
  float leak;
  std::size_t groups;  // Of 64 units.
};

// A plastic synapse's key holds its target above its activation A.
constexpr int kActivationBits = 3;
constexpr std::uint32_t kActivationMask = (1 << kActivationBits) - 1;

// See SpikeHistory.
struct alignas(16) HistoryRecord {
  std::uint32_t word[4];
};

// scale * base^n for n < 256, as high[n / 16] * low[n % 16]: small enough to live in registers.
struct alignas(64) Powers {
  float high[16];
  float low[16];
};

// What a block's rows share.
struct RowContext {
  Powers trace_decay;  // k_syn^n
  Powers growth;       // k_act^-(n + 1)
  Powers gain;         // Their product.
  float decay[256];    // k_act^n
  float band_width;
  float band_spacing;
  bool pruning;
  const HistoryRecord* history;
  std::size_t plane_size;
};

struct RowUpdate {
  const std::uint32_t* keys;
  float* values;
  std::uint32_t count;
  int from;          // The tick that the values stand at.
  int until;         // The tick to bring them to.
  float trace;       // The source's M at `from`.
  float trace_then;  // The source's M at `until`.
  bool fires;        // Also take the step at `until`, in which the source fires.
};

struct Kernels {
  // Adds and clears the input, sets one bit for each unit at threshold, and applies the leak.
  void (*integrate)(const Membranes&, std::uint32_t* input, std::uint64_t* at_threshold);

  // Updates L for the synapses that keep their level. Leaves the others as they were, lists their
  // positions in `unsettled`, and returns how many there are.
  std::uint32_t (*update_row)(const RowContext&, const RowUpdate&, std::uint32_t* unsettled);
};

extern const Kernels baseline_kernels, avx2_kernels, avx512_kernels;

}  // namespace stdpnet

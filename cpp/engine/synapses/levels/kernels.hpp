#pragma once

// The level rule in closed form, for whole vectors of synapses.
//
// A row stands at the tick just after its source's last spike, with L = L0 and M_j = M0. Count
// steps from there. Until the source fires again S_j is 0, so the rule is
//
//   L(n + 1) = L(n) k_act + S_i(n) M0 k_plus^n
//
// Call a spike of the target at step n - 1 a spike of lag n. It adds M0 k_plus^(n - 1) to L(n).
// Adding k_act^-n times as much to L0 would have had the same effect, and that amount is the
// spike's *gain*. With all spikes referred back to the start like this, decay is one last factor:
//
//   gain(n) = M0 k_plus^(n - 1) k_act^-n
//   L(N)    = (L0 + the sum of the gains) k_act^N
//
// That holds while L stays in its band. The edges are dealt with as follows.
//
// - L can cross the upper edge only at a spike. Had it been held at the edge at lag n, the bracket
//   would be upper k_act^-n plus the gains of the later spikes. The least of these over all spikes
//   is the *ceiling*, and L crossed the edge exactly if the plain bracket exceeds it. At the top
//   level L is indeed held, so the ceiling is the answer. At other levels the synapse is replayed.
// - Gains are positive, so L is never less than L0 k_act^N. If that is below the lower edge, the
//   level may have fallen, and the synapse is replayed.
// - With pruning off, level 1 is held at its lower edge. Had it been there just before the spike
//   of lag n, the bracket would be lower k_act^(1 - n) plus the gains from that spike on. The
//   greatest of these is the *floor*, below which the bracket cannot be.
//
// If the source fires at step N, that step follows as in the rule, and a synapse that it takes out
// of its band is replayed unless its level can go no further.
//
// The structs here are plain data: see simd.hpp for why.

#include <cstddef>
#include <cstdint>

#include "engine/kernels.hpp"
#include "engine/synapses/plastic_layout.hpp"
#include "model/bands.hpp"
#include "support/small_table.hpp"

namespace stdpnet {

// A unit's spikes in this epoch, newest first, as one-byte stamps: the tick plus one. The latest
// four are here, so that one load fetches all that most synapses need.
struct alignas(8) RecentSpikes {
  std::uint32_t stamps;
  // Without stamps, the unit's trace at the epoch's start, as a float. With them the trace follows
  // from its peak, so this holds the fifth stamp and, above it, the number of stamps from the fifth
  // on. Either way, kFiresNow may be set.
  std::uint32_t rest;
};

constexpr std::uint32_t kFiresNow = 1u << 31;

// The stamps from the fifth on. They grow downward from kOlderEnd, and zeros follow them. A size
// that is no power of two spreads the units over the cache's sets.
constexpr std::uint32_t kOlderEnd = 256;
struct OlderSpikes {
  std::uint8_t stamps[kOlderEnd + 8];
};

// Where they begin, for a unit that has any stamps.
static constexpr std::uint32_t first_older(std::uint32_t rest) {
  return kOlderEnd - (rest >> 8 & 255);
}

// base^n for n < 256, as high[n / 16] * low[n % 16]: small enough to live in registers.
struct Powers {
  SmallTable high;
  SmallTable low;
};

using LevelRow = PlasticRow<float>;

// What all of a block's rows share.
struct RowContext {
  Powers growth;        // k_act^-n
  Powers target_decay;  // k_minus^n
  Powers gain;          // k_plus^(n - 1) k_act^-n

  // These are the same for a whole row, and so are looked up one at a time.
  struct {
    float loss;          // 1 - k_act^n
    float source_decay;  // k_plus^n
  } over[256];

  float target_peak;
  model::Bands bands;
  bool pruning = true;
  const RecentSpikes* recent = nullptr;
  const OlderSpikes* older = nullptr;
  bool targets_stay_cached = true;
};

struct RowUpdate {
  PlasticArrays arrays;
  int until;  // The tick to bring the values to.
  // If set, the sources fire at `until`: that step is taken too, and the stored activations are
  // added here. Otherwise the rows must lie end to end.
  Count* input;
};

// A synapse that may change level.
struct Unsettled {
  std::uint32_t row;  // In the list.
  std::uint32_t position;
};

struct BatchDone {
  std::size_t rows;
  std::size_t unsettled;
};

struct LevelKernels {
  // Updates L in as many of the rows as fit one batch, which the first must. Synapses that may
  // change level are left as they were, and listed.
  BatchDone (*update_batch)(const RowContext&, const RowUpdate&, const LevelRow* rows,
                            std::size_t row_count, Unsettled*);
};

// clang-format off
namespace baseline { extern const LevelKernels level_kernels; }
namespace avx2 { extern const LevelKernels level_kernels; }
namespace avx512 { extern const LevelKernels level_kernels; }
// clang-format on

}  // namespace stdpnet

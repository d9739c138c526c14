#pragma once

// The vector loops over units, and the plain data that they work on. See simd.hpp for why nothing
// here has member functions.

#include <cstddef>
#include <cstdint>

namespace stdpnet {

// The sum of S A over a unit's sources of one type, in one step. Input is counted, not summed in
// mV, so that the order of delivery cannot matter.
using Count = std::uint16_t;

// Units of one type.
struct Membranes {
  float* potential;
  Count* from_excitatory;
  Count* from_inhibitory;
  float psp_excitatory;
  float psp_inhibitory;
  float* weighted;  // Null unless a store gives weighted input.
  // One for each unit if they differ, and otherwise only the first is read.
  const float* threshold;
  const float* k_mem;
  bool units_differ;
  std::size_t groups;  // Of 64 units.
};

// 512 consecutive places as bits. Place n is bit n / 32 of column n % 32, so that one bit of each
// column lines up with a run of counts.
constexpr unsigned kTileColumns = 32;
constexpr unsigned kTileUnits = 16 * kTileColumns;
struct alignas(64) Tile {
  std::uint16_t column[kTileColumns];
};

static constexpr std::size_t tiled(std::size_t units) {
  return (units + kTileUnits - 1) / kTileUnits * kTileUnits;
}

// An electrode's sensitivity to some consecutive places.
constexpr unsigned kPatchUnits = 16;
struct alignas(64) Patch {
  float g[kPatchUnits];
};

constexpr std::size_t kRowsAtOnce = 8;

struct Kernels {
  // Adds and clears the input, sets one bit for each unit at threshold, and applies the leak.
  void (*integrate)(const Membranes&, std::uint64_t* at_threshold);

  // Adds 1 to `counts` for each bit of the rows that begin at these `starts`, of `tiles` tiles
  // each. Their number is a multiple of kRowsAtOnce.
  void (*count_rows)(const Tile* rows, std::size_t tiles, const std::uint64_t* starts,
                     std::size_t row_count, Count* counts);

  // The field that the input makes in the patches that begin at these `starts`.
  double (*sense_input)(const Membranes&, const std::uint32_t* starts, const Patch* patches,
                        std::size_t patch_count);
};

// clang-format off
namespace baseline { extern const Kernels engine_kernels; }
namespace avx2 { extern const Kernels engine_kernels; }
namespace avx512 { extern const Kernels engine_kernels; }
// clang-format on

}  // namespace stdpnet

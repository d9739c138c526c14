// Compiled once for each instruction set. Lanes never mix, so every width gives the same bits.

#include "engine/kernels.hpp"

#include "engine/compared.hpp"
#include "model/field.hpp"
#include "model/synapse.hpp"
#include "model/unit.hpp"
#include "support/bit_planes.hpp"

namespace stdpnet {
namespace {

using namespace simd;

inline Floats counted_input(const Membranes& units, std::size_t unit) {
  return model::synaptic_input(
      to_floats(load_widened(units.from_excitatory + unit)), splat(units.psp_excitatory),
      to_floats(load_widened(units.from_inhibitory + unit)), splat(units.psp_inhibitory));
}

template <bool kWeighted, bool kUnitsDiffer>
void integrate_as(const Membranes& given, std::uint64_t* at_threshold) {
  const Membranes units = given;  // A copy cannot alias the stores below.
  Floats threshold = splat(*units.threshold), k_mem = splat(*units.k_mem);
  for (std::size_t group = 0; group < units.groups; ++group) {
    std::uint64_t reached = 0;
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < 64; lane += kLanes) {
      const std::size_t unit = 64 * group + lane;
      auto V = load<Floats>(units.potential + unit);
      if constexpr (kWeighted) {
        V = model::receive(V, load<Floats>(units.weighted + unit));
        store(units.weighted + unit, Floats{});
      }
      if constexpr (kUnitsDiffer) {
        threshold = load<Floats>(units.threshold + unit);
        k_mem = load<Floats>(units.k_mem + unit);
      }
      V = model::receive(V, counted_input(units, unit));
      const Mask reaches = model::reaches_threshold<Compared<Floats>>({V}, {threshold});
      reached |= std::uint64_t{bits(reaches)} << lane;
      store(units.potential + unit, model::leak_or_reset(V, false, k_mem));
    }
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < 64; lane += 2 * kLanes) {
      store(units.from_excitatory + 64 * group + lane, Words{});
      store(units.from_inhibitory + 64 * group + lane, Words{});
    }
    at_threshold[group] = reached;
  }
}

void integrate(const Membranes& units, std::uint64_t* at_threshold) {
  static constexpr decltype(&integrate) kVariants[][2] = {
      {integrate_as<false, false>, integrate_as<false, true>},
      {integrate_as<true, false>, integrate_as<true, true>}};
  kVariants[units.weighted != nullptr][units.units_differ](units, at_threshold);
}

// For fewer than 2^kPlanes rows.
template <unsigned kPlanes>
void count_in_planes(const Tile* rows, std::size_t tiles, const std::uint64_t* starts,
                     std::size_t row_count, Count* counts) {
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    for (unsigned column = 0; column < kTileColumns; column += 2 * kLanes) {
      const auto* const in_first_row = reinterpret_cast<const char*>(rows[tile].column + column);
      Words planes[kPlanes] = {};
      for (const std::uint64_t* start = starts; start < starts + row_count; start += kRowsAtOnce) {
        add_eight(planes, [=](int row) { return load<Words>(in_first_row + start[row]); });
      }
      if (column == 0 && tile + 2 < tiles) {
#pragma GCC unroll 8
        for (std::size_t row = 0; row < row_count; ++row) {
          __builtin_prefetch(in_first_row + 2 * sizeof(Tile) + starts[row]);
        }
      }

      Words bytes[8] = {};
#pragma GCC unroll 8
      for (unsigned plane = 0; plane < kPlanes; ++plane) bytes[plane] = planes[plane];
      planes_to_bytes(bytes);
#pragma GCC unroll 16
      for (unsigned bit = 0; bit < 16; ++bit) {
        Count* const run = counts + tile * kTileUnits + bit * kTileColumns + column;
        const auto pairs = (Halves)bytes[bit % 8];
        store(run, load<Halves>(run) + (bit < 8 ? pairs & 255 : pairs >> 8));
      }
    }
  }
}

void count_rows(const Tile* rows, std::size_t tiles, const std::uint64_t* starts,
                std::size_t row_count, Count* counts) {
  constexpr std::size_t kMost = 256 - kRowsAtOnce;
  for (std::size_t done = 0; done < row_count; done += kMost) {
    const std::size_t some = row_count - done < kMost ? row_count - done : kMost;
    (some < 32 ? count_in_planes<5> : count_in_planes<8>)(rows, tiles, starts + done, some, counts);
  }
}

double sense_input(const Membranes& units, const std::uint32_t* starts, const Patch* patches,
                   std::size_t patch_count) {
  Doubles low{}, high{};
  for (std::size_t patch = 0; patch < patch_count; ++patch) {
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < kPatchUnits; lane += kLanes) {
      const std::size_t unit = starts[patch] + lane;
      Floats input = counted_input(units, unit);
      if (units.weighted) input += load<Floats>(units.weighted + unit);
      const Floats terms = model::field_term(load<Floats>(patches[patch].g + lane), input);
      low += half_to_doubles<0>(terms);
      high += half_to_doubles<1>(terms);
    }
  }
  double field = 0;
  for (unsigned lane = 0; lane < kLanes / 2; ++lane) field += low[lane] + high[lane];
  return field;
}

}  // namespace

const Kernels STDPNET_ISA::engine_kernels{integrate, count_rows, sense_input};

}  // namespace stdpnet

#pragma once

#include <cstdint>

namespace stdpnet {

// Sixteen floats, which is few enough to be looked up in registers. See simd.hpp.
struct alignas(64) SmallTable {
  float values[16];
  std::uint8_t planes[4][16];  // Byte k of value n is planes[k][n].
};

template <class Entry>
SmallTable small_table(Entry entry) {
  SmallTable table;
  for (int n = 0; n < 16; ++n) {
    table.values[n] = entry(n);
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(&table.values[n]);
    for (int byte = 0; byte < 4; ++byte) table.planes[byte][n] = bytes[byte];
  }
  return table;
}

}  // namespace stdpnet

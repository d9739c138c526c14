#pragma once

#include <bit>
#include <cstdint>

namespace stdpnet {

// For a condition that cannot be predicted. Compilers make a branch of `condition ? 0 : value`.
inline float zero_if(bool condition, float value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & (condition - 1u));
}

}  // namespace stdpnet

#pragma once

#include <stdexcept>

namespace stdpnet {

// Guards memory safety at the core's edge. Python gives users the friendlier messages.
inline void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

}  // namespace stdpnet

#pragma once

#include "support/rows.hpp"

namespace stdpnet {

// The consecutive units of one block.
struct UnitRange {
  Unit first;
  Unit count;

  Unit end() const { return first + count; }
  bool contains(Unit unit) const { return unit - first < count; }
};

}  // namespace stdpnet

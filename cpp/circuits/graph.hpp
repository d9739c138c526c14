#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "support/rows.hpp"

namespace stdpnet {

// A directed graph in borrowed arrays, with a row of targets for each unit.
struct Graph {
  std::span<const std::int64_t> offsets;
  std::span<const Unit> targets;

  Unit size() const { return static_cast<Unit>(offsets.size() - 1); }

  std::span<const Unit> operator[](Unit source) const {
    return {targets.data() + offsets[source], targets.data() + offsets[source + 1]};
  }

  void check() const {
    require(!offsets.empty() && offsets.front() == 0 &&
                offsets.back() == static_cast<std::int64_t>(targets.size()) &&
                std::is_sorted(offsets.begin(), offsets.end()),
            "row offsets must rise from 0 to the number of targets");
    const Unit units = size();
    Unit any_outside = 0;
    for (const Unit target : targets) any_outside |= target >= units;
    require(!any_outside, "every target must have a row");
  }
};

// For walks that jump from row to row. Unless it is inlined, GCC drops it as having no effect.
[[gnu::always_inline]] inline void prefetch_row(std::span<const Unit> row) {
  constexpr std::size_t kPerCacheLine = 64 / sizeof(Unit);
  for (std::size_t edge = 0; edge < row.size(); edge += kPerCacheLine) {
    __builtin_prefetch(&row[edge]);
  }
}

}  // namespace stdpnet

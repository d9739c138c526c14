#pragma once

#include <cstdint>
#include <span>

#include "support/rows.hpp"

namespace stdpnet {

inline void require_known(std::span<const Unit> units, std::size_t unit_count) {
  const Unit limit = static_cast<Unit>(unit_count);
  Unit any_outside = 0;
  for (const Unit unit : units) any_outside |= unit >= limit;
  require(!any_outside, "every spike must be of a known unit");
}

// Successive bins of time, in borrowed arrays. Spikes may lie between two bins, and are in neither.
struct Bins {
  std::span<const std::int64_t> begins;
  std::span<const std::int64_t> ends;
  std::span<const Unit> units;

  std::size_t size() const { return begins.size(); }

  // The unit of each spike in a bin.
  std::span<const Unit> operator[](std::size_t bin) const {
    return {units.data() + begins[bin], units.data() + ends[bin]};
  }

  void check(std::size_t unit_count) const {
    require(ends.size() == size(), "every bin needs an end");
    for (std::size_t bin = 0; bin < size(); ++bin) {
      require(0 <= begins[bin] && begins[bin] <= ends[bin] &&
                  ends[bin] <= static_cast<std::int64_t>(units.size()),
              "every bin must lie within the spikes");
      require_known((*this)[bin], unit_count);
    }
  }
};

}  // namespace stdpnet

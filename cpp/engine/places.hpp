#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/kernels.hpp"
#include "engine/unit_range.hpp"

namespace stdpnet {

enum class Population { excitatory, inhibitory, all };

inline bool is_member(Population population, bool inhibitory) {
  return population != (inhibitory ? Population::excitatory : Population::inhibitory);
}

// A unit's index in the arrays of its block.
using Place = std::uint32_t;
constexpr Place kMostPlaces = 1 << 28;  // Stores keep a few bits of their own beside a place.

struct PlaceRange {
  Place first;
  Place end;

  Place count() const { return end - first; }
};

// A block's excitatory units take the first places, and its inhibitory ones start at the next
// tile, each in the order of their ids. Whole vectors then hold one type, and the targets of a
// projection lie together.
class Places {
 public:
  // `inhibitory` covers the whole network.
  Places(UnitRange units, std::span<const std::uint8_t> inhibitory)
      : units_(units), place_of_(units.count) {
    const auto lay_out = [&](Population population) {
      const Place first = size();
      for (Unit unit = units.first; unit < units.end(); ++unit) {
        if (!is_member(population, inhibitory[unit])) continue;
        place_of_[unit - units.first] = size();
        unit_at_.push_back(unit);
      }
      const Place end = size();
      unit_at_.resize(tiled(end));
      return PlaceRange{first, end};
    };
    excitatory_ = lay_out(Population::excitatory);
    inhibitory_ = lay_out(Population::inhibitory);
    require(size() <= kMostPlaces, "too many units");
  }

  UnitRange units() const { return units_; }

  // With the unused places that fill up the tiles.
  Place size() const { return static_cast<Place>(unit_at_.size()); }

  Place of(Unit unit) const { return place_of_[unit - units_.first]; }
  Unit unit_at(Place place) const { return unit_at_[place]; }
  bool is_inhibitory(Place place) const { return place >= inhibitory_.first; }

  PlaceRange range_of(Population population) const {
    if (population == Population::all) return {0, inhibitory_.end};
    return population == Population::inhibitory ? inhibitory_ : excitatory_;
  }

 private:
  UnitRange units_;
  std::vector<Place> place_of_;
  std::vector<Unit> unit_at_;
  PlaceRange excitatory_{};
  PlaceRange inhibitory_{};
};

}  // namespace stdpnet

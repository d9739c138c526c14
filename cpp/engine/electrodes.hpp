#pragma once

#include <algorithm>
#include <vector>

#include "engine/kernels.hpp"
#include "engine/places.hpp"
#include "engine/state.hpp"

namespace stdpnet {

// What each electrode senses of one block's units of one type, in patches of consecutive places.
class Electrodes {
 public:
  Electrodes() = default;

  // There is a row of units for each electrode, whose weights are its sensitivities.
  Electrodes(const Synapses& sensed, const Places& places, Population type)
      : range_(places.range_of(type)) {
    const UnitRange own = places.units();
    for (std::size_t electrode = 0; electrode < sensed.size(); ++electrode) {
      for (const Unit& unit : sensed.within(electrode, own.first, own.end())) {
        const Place place = places.of(unit);
        if (!is_member(type, places.is_inhibitory(place))) continue;
        const Place index = place - range_.first, start = index - index % kPatchUnits;
        if (starts_.size() == bounds_.back() || starts_.back() != start) {
          starts_.push_back(start);
          patches_.push_back({});
        }
        patches_.back().g[index - start] = sensed.weights[&unit - sensed.targets.data()];
      }
      bounds_.push_back(starts_.size());
    }
  }

  std::size_t size() const { return bounds_.size() - 1; }

  // Adds to each electrode's field.
  void sense(const Kernels& kernels, const Membranes& units, double* field) const {
    for (std::size_t electrode = 0; electrode < size(); ++electrode) {
      const std::size_t first = bounds_[electrode], count = bounds_[electrode + 1] - first;
      field[electrode] +=
          kernels.sense_input(units, starts_.data() + first, patches_.data() + first, count);
    }
  }

  void ignore(Place place) {
    const Place index = place - range_.first, start = index - index % kPatchUnits;
    for (std::size_t electrode = 0; electrode < size(); ++electrode) {
      const auto end = starts_.begin() + bounds_[electrode + 1];
      const auto found = std::lower_bound(starts_.begin() + bounds_[electrode], end, start);
      if (found != end && *found == start) patches_[found - starts_.begin()].g[index - start] = 0;
    }
  }

 private:
  PlaceRange range_{};
  std::vector<std::size_t> bounds_{0};  // Of each electrode's patches.
  std::vector<Place> starts_;           // Counted from the first of the type.
  std::vector<Patch> patches_;
};

}  // namespace stdpnet

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "engine/places.hpp"
#include "engine/state.hpp"

namespace stdpnet {

// The range of a projection's delays, in steps from a spike to its target's V.
struct Delays {
  int least = model::kDelay;
  int greatest = model::kDelay;

  int spread() const { return greatest - least; }
  bool vary() const { return greatest > least; }

  // How much longer than the least one synapse's delay is.
  int lag_in(const Synapses& synapses, std::size_t index) const {
    return synapses.delays.empty() ? 0 : synapses.delays[index] - least;
  }
};

// Where a store is to work: on one projection's synapses onto one block of units.
struct Site {
  Population source;
  Population target;
  std::shared_ptr<const Places> places;
  Unit source_count;  // The units of the sources' area.
  std::string instruction_set;
  Delays delays;
};

class Store;

// How synapses are held and how they behave. Each header in synapses/ ends with a function that
// gives its kind.
struct StoreKind {
  std::function<std::unique_ptr<Store>(const Site&)> make;
  // Gives its rule to a settled store that was made by a kind with other parameters.
  std::function<void(Store&)> retune = nullptr;
};

constexpr int kOwn = 0;  // The origin of the projections within an area.

// Synapses of one kind, from one population to another.
struct Projection {
  Population source;
  Population target;
  StoreKind store;
  Delays delays;
  int origin = kOwn;
};

// Those of the synapses that run from the projection's source to its target, with all their rows.
// The first row is that of `first_source`.
Synapses select(const Projection& projection, const Synapses& synapses, Unit first_source,
                std::span<const std::uint8_t> inhibitory_sources,
                std::span<const std::uint8_t> inhibitory);

// Puts the synapses from `first` on into the order of their targets.
void sort_by_target(Synapses& synapses, std::size_t first);

}  // namespace stdpnet

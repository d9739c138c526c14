#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "engine/places.hpp"
#include "engine/state.hpp"

namespace stdpnet {

// Where a store is to work: on one projection's synapses onto one block of units.
struct Site {
  Population source;
  Population target;
  std::shared_ptr<const Places> places;
  Unit unit_count;  // Of the whole network.
  std::string instruction_set;
};

class Store;

// How synapses are held and how they behave. Each header in synapses/ ends with a function that
// gives its kind.
struct StoreKind {
  std::function<std::unique_ptr<Store>(const Site&)> make;
};

// Synapses of one kind, from one population to another.
struct Projection {
  Population source;
  Population target;
  StoreKind store;
  int delay;  // In steps, from a spike to its target's V.
};

// Those of the synapses that run from the projection's source to its target, with all their rows.
// The first row is that of `first_source`.
Synapses select(const Projection& projection, const Synapses& synapses, Unit first_source,
                std::span<const std::uint8_t> inhibitory);

}  // namespace stdpnet

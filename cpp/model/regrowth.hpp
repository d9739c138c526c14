#pragma once

// Regrowth. At the end of each 250 ms, after any pruning and death, each living excitatory unit
// grows rate * 250 ms plastic synapses, rounded up or down at random. Their targets are drawn in
// proportion to p(r), among the living excitatory units that it does not yet reach.

#include <cmath>

namespace stdpnet::model {

constexpr int kRegrownLevel = 1;

// A unit that finds no free target in this many draws grows nothing more until the next time.
constexpr int kDrawsForATarget = 200;

// Nor does one that has this many plastic synapses. That keeps the counts of input in range.
constexpr unsigned kMostRegrownDegree = 10'000;

// `rate` is for one step, and `drawn` is uniform from 0 to 1.
inline int synapses_to_grow(double rate, int steps, double drawn) {
  return static_cast<int>(std::floor(rate * steps + drawn));
}

}  // namespace stdpnet::model

#pragma once

// How L moves a synapse between levels.
//
// Level k has the band from k * spacing to k * spacing + width. If L is strictly above its band
// the level rises by one, and if strictly below it falls by one. Either way L restarts at the
// middle of the new band. Where the level can go no further, L is held at the band's edge.
//
// A `Value` or a `Level` is one number, or a vector that holds one for each of several synapses.

#include <algorithm>

#include "model/rule.hpp"

namespace stdpnet::model {

struct Bands {
  float width;
  float spacing;

  template <class Value>
  Value lower_edge(Value level) const {
    return level * spacing;
  }

  template <class Value>
  Value upper_edge(Value level) const {
    return lower_edge(level) + width;
  }

  double middle(int level) const { return lower_edge<float>(level) + 0.5 * width; }
};

template <class Level>
auto can_rise(Level level) {
  return (level > 0) & (level < kTopLevel);
}

// With pruning off, level 1 is the floor.
template <class Level>
auto can_fall(Level level, bool pruning) {
  return level > (pruning ? 0 : 1);
}

// When the bands change their width, L keeps its place within its band.
inline float rebanded(Synapse synapse, const Bands& old, const Bands& bands) {
  const auto level = static_cast<float>(synapse.level);
  const double place = (synapse.value - old.lower_edge(level)) / old.width;
  const auto L = static_cast<float>(bands.lower_edge(level) + place * bands.width);
  return std::clamp(L, bands.lower_edge(level), bands.upper_edge(level));
}

inline void move_level(Synapse& synapse, const Bands& bands, bool pruning) {
  auto& [L, level] = synapse;
  const float lower = bands.lower_edge<float>(level);
  const float upper = bands.upper_edge<float>(level);
  if (L > upper) {
    L = can_rise(level) ? bands.middle(++level) : upper;
  } else if (L < lower) {
    L = can_fall(level, pruning) ? bands.middle(--level) : lower;
  }
}

}  // namespace stdpnet::model

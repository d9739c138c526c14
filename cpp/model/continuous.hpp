#pragma once

// What the rules with continuous weights share. Such a synapse has a weight w in mV, and each step
// takes these lines in order:
//
//   the source's spike is sent with w as it stands
//   if the target fires:   w = on_target_spike(w, the source's trace)
//   if the source fires:   w = on_source_spike(w, the target's trace)
//
// Traces count all earlier spikes, and none of the same step. A rule with two traces at each end
// gets the other end's fast one, and then the firing end's own slow one.
//
// The engine calls these functions on vectors, and catches up on several spikes of a target at
// once. So `on_target_spike` must leave w alone if the source's trace is 0, and the order of two
// calls to it must matter only to rounding. A rule that breaks either takes the generic path.

#include <cmath>

#include "model/rule.hpp"
#include "model/trace.hpp"

namespace stdpnet::model {

template <class Value>
Value at_most(Value w, float bound) {
  const Value bounds = bound - Value{};
  return w < bounds ? w : bounds;
}

template <class Value>
Value at_least(Value w, float bound) {
  const Value bounds = bound - Value{};
  return w > bounds ? w : bounds;
}

// These are sizes in mV. Only `first` has the weights' sign.
struct WeightRange {
  float first;
  float regrown;
  float greatest;
  float pruned_below;  // Looked at only at the multiples of 250 ms.
  float strong_from;
  float counted_up_to;  // In the bins of a tally. The last bin holds all greater weights too.

  // Analyses of circuits go by levels, so a weight counts as the level that it resembles.
  int level_of(float w) const {
    return 1 + (std::fabs(w) >= strong_from / 2) + (std::fabs(w) >= strong_from);
  }
};

}  // namespace stdpnet::model

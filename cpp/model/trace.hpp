#pragma once

// A unit's memory of its spikes. A rule has one for the sources of its synapses, and one for their
// targets. A trace below 1e-6 counts as zero.

#include "model/decay.hpp"
#include "support/zero_if.hpp"

namespace stdpnet::model {

// A trace after some steps in which its unit did not fire.
inline float faded(float trace, const Decay& k, int steps) {
  constexpr float kLeastTrace = 1e-6f;
  const auto left = static_cast<float>(trace * k.over(steps));
  return zero_if(left < kLeastTrace, left);
}

//   M(t + 1) = S(t) peak + (1 - S(t)) M(t) k
struct LastSpikeTrace {
  using Value = float;

  Decay k;
  float peak;

  float after_spike(float) const { return peak; }
  float after_rest(float M, int steps) const { return faded(M, k, steps); }
};

//   x(t + 1) = (x(t) + S(t)) k
struct AllSpikesTrace {
  using Value = float;

  Decay k;

  float after_spike(float x) const { return faded(x + 1, k, 1); }
  float after_rest(float x, int steps) const { return faded(x, k, steps); }
};

// Two traces of all spikes, each with its own decay.
struct FastAndSlowTrace {
  struct Value {
    float fast;
    float slow;
  };

  AllSpikesTrace fast;
  AllSpikesTrace slow;

  Value after_spike(Value x) const { return {fast.after_spike(x.fast), slow.after_spike(x.slow)}; }

  Value after_rest(Value x, int steps) const {
    return {fast.after_rest(x.fast, steps), slow.after_rest(x.slow, steps)};
  }
};

}  // namespace stdpnet::model

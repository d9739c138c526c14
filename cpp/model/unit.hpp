#pragma once

// The leaky integrate-and-fire unit.
//
//   S(t)     = 1 if V(t) >= threshold and the unit did not fire in the last `refractory` steps
//   V(t + 1) = V_rest + (1 - S(t)) (V(t) - V_rest) k_mem + sum of w(t) + B(t) + I(t)
//
// Potentials here are measured from V_rest. The last three terms of V are known at different
// moments, so the engine starts from `leak_or_reset` and adds each of them with `receive`.
//
// A `Value` is one number, or a vector that holds one for each of several units.

#include <cmath>

#include "model/step.hpp"

namespace stdpnet::model {

inline double k_mem_of(double tau_mem) { return std::exp(-1 / tau_mem); }

template <class Value>
auto reaches_threshold(Value V, Value threshold) {
  return V >= threshold;
}

// The first step at which a unit may fire again.
inline Step ready_after_spike(Step spike, int refractory) { return spike + 1 + refractory; }

// S(t), for a unit that reaches the threshold.
inline bool fires_at_threshold(Step t, Step ready_at) { return t >= ready_at; }

// What V(t + 1) keeps of V(t).
template <class Value>
Value leak_or_reset(Value V, bool S, Value k_mem) {
  return S ? Value{} : V * k_mem;
}

// V with one more of its inputs: w, B or I. A unit integrates even while it is refractory.
template <class Value>
Value receive(Value V, Value input) {
  return V + input;
}

}  // namespace stdpnet::model

#pragma once

// The all-to-all triplet rule of Pfister and Gerstner (2006). With u = w / w_max, clipped to lie
// from 0 to 1:
//
//   if the target fires:   u += r1 (A2_plus + A3_plus o2)
//   if the source fires:   u -= o1 (A2_minus + A3_minus r2)

#include "model/continuous.hpp"

namespace stdpnet::model {

struct TripletRule {
  FastAndSlowTrace source;  // r1 and r2
  FastAndSlowTrace target;  // o1 and o2
  float A2_plus;
  float A3_plus;
  float A2_minus;
  float A3_minus;
  float w_max;

  template <class Value>
  Value on_target_spike(Value w, Value r1, Value o2) const {
    return at_most(w + r1 * (w_max * A2_plus + w_max * A3_plus * o2), w_max);
  }

  template <class Value>
  Value on_source_spike(Value w, Value o1, Value r2) const {
    return at_least(w - o1 * (w_max * A2_minus + w_max * A3_minus * r2), 0);
  }
};

}  // namespace stdpnet::model

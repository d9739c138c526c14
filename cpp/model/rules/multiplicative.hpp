#pragma once

// Multiplicative STDP, the case mu = 1 of Gütig et al. (2003). With u = w / w_max, clipped to lie
// from 0 to 1:
//
//   if the target fires:   u += lambda (1 - u) x
//   if the source fires:   u -= lambda alpha u y

#include "model/continuous.hpp"

namespace stdpnet::model {

struct MultiplicativeRule {
  AllSpikesTrace source;  // x
  AllSpikesTrace target;  // y
  float lambda;
  float alpha;
  float w_max;

  template <class Value>
  Value on_target_spike(Value w, Value x) const {
    return at_most(w + lambda * x * (w_max - w), w_max);
  }

  template <class Value>
  Value on_source_spike(Value w, Value y) const {
    return at_least(w - lambda * alpha * y * w, 0);
  }
};

}  // namespace stdpnet::model

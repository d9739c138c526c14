#pragma once

// Additive STDP (Song, Miller and Abbott 2000), as the case mu = 0 of Gütig et al. (2003). With
// u = w / w_max, clipped to lie from 0 to 1:
//
//   if the target fires:   u += lambda x
//   if the source fires:   u -= lambda alpha y

#include "model/continuous.hpp"

namespace stdpnet::model {

struct AdditiveRule {
  AllSpikesTrace source;  // x
  AllSpikesTrace target;  // y
  float lambda;
  float alpha;
  float w_max;

  template <class Value>
  Value on_target_spike(Value w, Value x) const {
    return at_most(w + lambda * w_max * x, w_max);
  }

  template <class Value>
  Value on_source_spike(Value w, Value y) const {
    return at_least(w - lambda * alpha * w_max * y, 0);
  }
};

}  // namespace stdpnet::model

#pragma once

// The inhibitory plasticity of Vogels et al. (2011), which draws a target's rate toward rho. The
// weight is negative. With u = -w / w_max, clipped to lie from 0 to 1:
//
//   if the target fires:   u += eta x
//   if the source fires:   u += eta (y - alpha),   where alpha = 2 rho tau

#include "model/continuous.hpp"

namespace stdpnet::model {

struct VogelsRule {
  AllSpikesTrace source;  // x
  AllSpikesTrace target;  // y
  float eta;
  float alpha;
  float w_max;

  template <class Value>
  Value on_target_spike(Value w, Value x) const {
    return at_least(w - eta * w_max * x, -w_max);
  }

  template <class Value>
  Value on_source_spike(Value w, Value y) const {
    return at_most(at_least(w - eta * w_max * (y - alpha), -w_max), 0);
  }
};

}  // namespace stdpnet::model

#pragma once

// A unit's memory of its last spike.
//
//   M(t + 1) = S(t) M_max + (1 - S(t)) M(t) k_syn
//
// A trace below 1e-6 counts as zero.

#include "model/decay.hpp"
#include "support/zero_if.hpp"

namespace stdpnet::model {

// A trace after some steps in which its unit did not fire.
inline float faded(float trace, const Decay& k, int steps) {
  constexpr float kLeastTrace = 1e-6f;
  const auto left = static_cast<float>(trace * k.over(steps));
  return zero_if(left < kLeastTrace, left);
}

// M(t + 1)
inline float next_M(float M, bool S, float M_max, const Decay& k_syn) {
  return S ? M_max : faded(M, k_syn, 1);
}

}  // namespace stdpnet::model

#pragma once

// Homeostasis draws each excitatory unit's rate toward a target. It acts at the end of each 250 ms,
// on the n spikes that the unit fired in them:
//
//   gain = exp(rate (target * 250 ms - n))
//
// Under `threshold`, the threshold's height above rest is divided by the gain. Under `scaling`, the
// unit's incoming plastic weights are multiplied by it, up to the greatest weight.

#include <algorithm>
#include <cmath>

namespace stdpnet::model {

enum class Regulated { none, threshold, scaling };

struct Homeostasis {
  Regulated regulated = Regulated::none;
  double target = 0;  // Spikes in a step.
  double rate = 0;

  float gain(int spikes, int steps) const {
    constexpr double kWidest = 30;  // Keeps the products finite.
    const double exponent = rate * (target * steps - spikes);
    return static_cast<float>(std::exp(std::clamp(exponent, -kWidest, kWidest)));
  }
};

// It stays within the range that the settings allow.
inline float regulated_threshold(float threshold, float gain) {
  return std::clamp(threshold / gain, 1e-3f, 2e4f);
}

inline float scaled_weight(float w, float gain, float w_max) { return std::min(w * gain, w_max); }

}  // namespace stdpnet::model

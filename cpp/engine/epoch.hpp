#pragma once

#include "model/decay.hpp"
#include "model/synapse.hpp"

namespace stdpnet {

// Plastic synapses are updated lazily, but all are brought up to date at each multiple of this many
// steps, which bounds the history that they need. Steps counted from an epoch's start are ticks.
constexpr int kEpoch = 250;
static_assert(kEpoch + model::kLongestDelay <= model::kLongestRest);

}  // namespace stdpnet

#pragma once

// The continuous rules, for whole vectors of synapses.
//
// While a unit does not fire, its trace at tick t is a constant times k^(t - kMiddle). Call that
// constant the *scaled* trace, and that power the *clock* at t. A target notes the sources' clock
// at each of its spikes, so the trace that a spike found in a source is one product. The clock only
// falls, so a row has missed just the spikes whose clock is at most that of the row's own tick.
//
// A synapse catches up by the rule's own `on_target_spike`, once for each such spike. Every synapse
// takes its target's latest three, of which those that it has already seen change nothing. The few
// that missed more take the older ones first.
//
// The structs here are plain data: see simd.hpp for why.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "engine/epoch.hpp"
#include "engine/synapses/plastic_layout.hpp"
#include "model/rules/additive.hpp"
#include "model/rules/multiplicative.hpp"
#include "model/rules/triplet.hpp"
#include "model/rules/vogels.hpp"

namespace stdpnet {

template <class Trace>
constexpr bool kHasSlowTrace = std::is_same_v<Trace, model::FastAndSlowTrace>;

// Counted from the middle of an epoch, a clock fits a float and differs from tick to tick for all
// time constants between these.
constexpr int kMiddle = kEpoch / 2;
constexpr double kShortestTau = 2;
constexpr double kLongestTau = 100'000;

constexpr float kNoSpike = __builtin_inff();
constexpr int kLatest = 3;

// One load fetches all that most synapses need of their target.
struct alignas(16) LatestSpikes {
  float clocks[kLatest];  // Newest first, with any spike of the present step.
  float scaled_trace;     // Its fast one, without a spike of the present step.
};

// The slow trace that each of them found.
struct alignas(16) SlowTraces {
  float at_spike[kLatest];
};

struct TargetSpikes {
  const LatestSpikes* latest;  // By place, as are the next two.
  const SlowTraces* latest_slow;
  // Where a target's earlier spikes start in the last two, newest first. Four kNoSpike end them.
  const std::uint32_t* first_older;
  const float* older_clocks;
  const float* older_slow;
};

// By tick.
struct Clock {
  float at[kEpoch + 1];
  float inverse[kEpoch + 1];
};

// What all of a block's rows share.
template <class Rule>
struct ContinuousContext {
  Clock source_clock;
  Clock target_clock;
  float slow_decay[kEpoch + 1];  // Of the source's slow trace, by steps.
  Rule rule;
  TargetSpikes targets;
  bool targets_stay_cached;
};

struct WeightUpdate {
  PlasticArrays arrays;
  int until;  // The tick to bring the weights to.
  // If set, the sources fire at `until`: that step is taken too, and the weights that they send are
  // added here, in the order of the rows. Otherwise the rows must lie end to end.
  float* input;
};

// Updates as many of the rows as fit one batch, which the first must, and returns their number.
template <class Rule>
using WeightKernel = std::size_t (*)(const ContinuousContext<Rule>&, const WeightUpdate&,
                                     const PlasticRow<typename model::SourceTrace<Rule>::Value>*,
                                     std::size_t row_count);

template <class Rule>
struct KernelFor {
  WeightKernel<Rule> update_batch;
};

template <class... Rules>
struct KernelsFor : KernelFor<Rules>... {};

// A new rule is listed here.
using ContinuousKernels = KernelsFor<model::AdditiveRule, model::MultiplicativeRule,
                                     model::TripletRule, model::VogelsRule>;

// clang-format off
namespace baseline { extern const ContinuousKernels continuous_kernels; }
namespace avx2 { extern const ContinuousKernels continuous_kernels; }
namespace avx512 { extern const ContinuousKernels continuous_kernels; }
// clang-format on

}  // namespace stdpnet

#pragma once

// The continuous rules, for whole vectors of synapses.
//
// A row stands at the tick just after its source's last spike. Call a spike that a target fired
// n - 1 steps after that a spike of lag n. It found the source's trace at k^(n - 1) times the
// row's. So a synapse catches up by the rule's own `on_target_spike`, once for each such spike.
// Every synapse takes its target's latest four, of which those that it has already seen change
// nothing. The few that missed more take the older ones first.
//
// The structs here are plain data: see simd.hpp for why.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "engine/synapses/plastic_layout.hpp"
#include "model/rules/additive.hpp"
#include "model/rules/multiplicative.hpp"
#include "model/rules/triplet.hpp"
#include "model/rules/vogels.hpp"
#include "support/small_table.hpp"

namespace stdpnet {

template <class Trace>
constexpr bool kHasSlowTrace = std::is_same_v<Trace, model::FastAndSlowTrace>;

// A target's latest four spikes in this epoch, newest first, as one-byte stamps: the tick plus one.
// They include a spike in the present step.
struct alignas(8) LatestSpikes {
  std::uint32_t stamps;
  float trace;  // The fast one, at the newest stamp. While the unit fires, as that spike found it.
};

// The slow trace that each of them found.
struct alignas(16) SlowTraces {
  float at_spike[4];
};

struct TargetSpikes {
  const LatestSpikes* latest;  // By place, as are the next two.
  const SlowTraces* latest_slow;
  // Where a target's earlier spikes start in the last two, newest first. Four zeros end them.
  const std::uint32_t* first_older;
  const std::uint8_t* older_stamps;
  const float* older_slow;
};

// What all of a block's rows share.
template <class Rule>
struct ContinuousContext {
  Powers source_decay;    // k^(n - 1)
  Powers target_decay;    // k^n
  float slow_decay[256];  // Of the source's slow trace.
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

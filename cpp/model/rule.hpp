#pragma once

// What a plasticity rule must offer to run on the generic path. docs/architecture.md walks through
// writing one.

#include <concepts>
#include <cstdint>

namespace stdpnet::model {

// A plastic synapse has one continuous variable, which is stored as a float, and a level from 0 to
// 3. Level 0 is pruned for good. A rule that needs no levels leaves living synapses at the first.
struct Synapse {
  double value;
  int level;
};

constexpr int kFirstLevel = 2;
constexpr int kTopLevel = 3;

// Levels 0, 1, 2 and 3 have A = 0, 1, 2 and 4.
constexpr std::uint32_t activation_of(int level) { return (1u << level) >> 1; }

template <class Integer>
constexpr Integer level_of(Integer activation) {
  return activation - (activation >> 2);
}

// A `Value` is a float or a struct of floats, which starts at zero. trace.hpp has the usual ones.
template <class T>
concept Trace = requires(const T trace, typename T::Value value, int steps) {
  { trace.after_spike(value) } -> std::same_as<typename T::Value>;
  { trace.after_rest(value, steps) } -> std::same_as<typename T::Value>;
};

// The source or the target of a synapse, at one step. Its trace lacks that step's spike.
template <class Value>
struct End {
  bool fires;
  Value trace;
};

template <class R>
using SourceTrace = decltype(R::source);

template <class R>
using TargetTrace = decltype(R::target);

template <class R>
concept Rule = requires(const R rule, R& switched, Synapse synapse, int level, int steps,
                        End<typename SourceTrace<R>::Value> source,
                        End<typename TargetTrace<R>::Value> target) {
  requires Trace<SourceTrace<R>> && Trace<TargetTrace<R>>;

  // Whether a synapse may reach level 0. The engine sets it.
  switched.pruning = true;

  // The value of a synapse that starts at this level.
  { rule.first_value(level) } -> std::same_as<double>;

  // What a spike delivers: either an integer A of at most 4, which P multiplies, or a float in mV.
  rule.weight(synapse);

  // One step in which the source, the target or both fire.
  rule.on_spike(synapse, source, target);

  // Steps in which neither fires. Returns how many it took, which is fewer if it was pruned.
  { rule.on_rest(synapse, steps) } -> std::same_as<int>;
};

}  // namespace stdpnet::model

#pragma once

#include <array>
#include <cstdint>

#include "engine/history.hpp"
#include "engine/parameters.hpp"

namespace stdpnet {

struct Synapse {
  double value;  // L
  int level;
};

constexpr int kTopLevel = 3;
constexpr int kFirstLevel = 2;

constexpr std::uint32_t activation_of(int level) { return (1u << level) >> 1; }
constexpr int level_of(std::uint32_t activation) { return activation - (activation >> 2); }

// The plasticity rule, for one synapse at a time. The vector kernel does the same arithmetic for
// whole rows, and leaves to `replay` the few synapses that change level.
class Rule {
 public:
  struct Outcome {
    Synapse synapse;
    int level_at_spike;  // The level with which the source's spike is delivered.
    int last_tick;       // Where the replay ended: for a pruned synapse, its first tick at level 0.
  };

  Rule(const Parameters& parameters, const SpikeHistory& history, Unit units);

  const RowContext& context() const { return context_; }
  void set_conditions(const Conditions& conditions) {
    context_.plasticity = conditions.plasticity;
    context_.pruning = conditions.pruning;
  }

  float trace_max() const { return trace_max_; }

  // M, decayed to a later tick.
  float trace_at(Trace trace, int tick) const {
    const auto value = static_cast<float>(trace.value * trace_decay_[tick - trace.tick]);
    return value < kLeastTrace ? 0 : value;
  }

  double middle(int level) const { return lower_edge(level) + 0.5 * context_.band_width; }

  // Takes one synapse from the tick of its source's trace to `until`, spike by spike, and through
  // that step too if the source `fires`.
  Outcome replay(Synapse synapse, Trace source, Unit target, int until, bool fires) const;

 private:
  static constexpr float kLeastTrace = 1e-6f;

  double lower_edge(int level) const { return level * context_.band_spacing; }
  double upper_edge(int level) const { return level * context_.band_spacing + context_.band_width; }
  int lowest_level() const { return context_.pruning ? 0 : 1; }

  void step(Synapse& synapse, double change) const;
  void move_level(Synapse& synapse) const;
  int drift(Synapse& synapse, int from, int until) const;

  RowContext context_;
  const SpikeHistory& history_;
  float trace_max_;
  std::array<double, 256> decay_;
  std::array<double, 256> trace_decay_;
};

}  // namespace stdpnet

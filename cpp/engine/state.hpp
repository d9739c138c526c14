#pragma once

// What crosses the engine's edge. None of it depends on how units are split between threads.

#include <array>
#include <cstdint>
#include <vector>

#include "engine/epoch.hpp"
#include "model/step.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// Rows, with whichever columns their store has. The other columns are empty.
struct Synapses : Rows {
  // Of plastic synapses. Without values, `connect` gives synapses their rule's starting state.
  std::vector<std::uint8_t> activations;
  std::vector<float> values;

  std::vector<float> weights;  // Of weighted synapses, in mV.

  void check(Unit unit_count) const {
    Rows::check(unit_count);
    for (const std::size_t length : {activations.size(), values.size(), weights.size()}) {
      require(length == 0 || length == targets.size(), "a column needs an entry for each synapse");
    }
  }
};

// What may change while a network runs.
struct Conditions {
  bool plasticity = true;
  bool pruning = true;
  std::uint64_t noise_seed = 0;
};

struct Pruning {
  Step step;
  Unit source;
  Unit target;
};

struct Tally {
  std::array<std::int64_t, 4> levels{};  // Level 0 counts only the synapses not yet dropped.
  std::vector<Pruning> prunings;         // Empty unless they are logged.
};

constexpr std::size_t kRecentBytes = 32;
static_assert(kEpoch <= 8 * kRecentBytes);

// With the stored rows, everything that a run needs to go on.
struct NetworkState {
  explicit NetworkState(std::size_t units = 0)
      : potential(units),
        ready_at(units),
        spike_counts(units),
        recent(kRecentBytes * units),
        input(2 * units) {}

  bool fits(std::size_t units) const {
    return potential.size() == units && input.size() == 2 * units && ready_at.size() == units &&
           spike_counts.size() == units && recent.size() == kRecentBytes * units &&
           (weighted_input.empty() || weighted_input.size() == 2 * units);
  }

  void mark_fired(Unit unit, int tick) { recent[unit * kRecentBytes + tick / 8] |= 1 << tick % 8; }

  // Calls visit(tick) for the unit's spikes in this epoch, oldest first.
  template <class Visit>
  void for_each_spike(Unit unit, Visit visit) const {
    for (int tick = 0; tick < step - epoch_start; ++tick) {
      if (recent[unit * kRecentBytes + tick / 8] >> tick % 8 & 1) visit(tick);
    }
  }

  Step step = 0;
  Step epoch_start = 0;
  Conditions conditions;                   // Under which the rows are yet to catch up.
  std::vector<float> potential;            // V - V_rest, before synaptic input is added.
  std::vector<Step> ready_at;              // The first step at which each unit may fire.
  std::vector<std::int64_t> spike_counts;  // Since the run began.
  std::vector<float> trace;                // In the plastic store's own form.
  std::vector<std::uint8_t> recent;        // kRecentBytes a unit: one bit for each tick.

  // What arrives at even steps, and then what arrives at odd steps.
  std::vector<std::uint32_t> input;   // The excitatory count, below the inhibitory one.
  std::vector<float> weighted_input;  // In mV. Empty if no store gives any.
};

// Sorted by step.
struct Stimulus {
  std::vector<Step> steps;
  std::vector<Unit> units;
  std::vector<float> amplitudes;
};

struct Probes {
  Step interval = 1;
  std::vector<Unit> units;
  std::vector<Unit> sources;
  std::vector<Unit> targets;
};

// What happened in one stretch of steps. Probe samples have one row for each sampled step.
struct Stretch {
  Rows spikes;  // One row for each step.
  std::vector<float> potentials;
  std::vector<float> values;
  std::vector<std::uint8_t> activations;
  std::vector<Pruning> prunings;
};

}  // namespace stdpnet

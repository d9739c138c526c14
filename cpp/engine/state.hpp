#pragma once

// What crosses the engine's edge. None of it depends on how units are split between threads.

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/epoch.hpp"
#include "model/step.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// Rows, with whichever columns their store has. The other columns are empty.
struct Synapses : Rows {
  // Of plastic synapses. What is left out, `connect` takes from their rule's starting state.
  std::vector<std::uint8_t> activations;
  std::vector<float> values;

  std::vector<float> weights;        // Of weighted and continuous synapses, in mV.
  std::vector<std::uint8_t> delays;  // Where they differ, in steps.

  // Calls visit(member) with a pointer to each of the columns above.
  static void for_each_column(auto visit) {
    visit(&Synapses::activations);
    visit(&Synapses::values);
    visit(&Synapses::weights);
    visit(&Synapses::delays);
  }

  void check(Unit unit_count) const {
    Rows::check(unit_count);
    for_each_column([this](auto column) {
      require((this->*column).empty() || (this->*column).size() == targets.size(),
              "a column needs an entry for each synapse");
    });
  }
};

// What may change while a network runs.
struct Conditions {
  bool plasticity = true;
  bool pruning = true;
  std::uint64_t noise_seed = 0;
};

// A pruning or a birth.
struct SynapseEvent {
  Step step;
  Unit source;
  Unit target;
};

constexpr int kWeightBins = 40;

struct Tally {
  std::array<std::int64_t, 4> levels{};  // Level 0 counts only the synapses not yet dropped.
  std::array<std::int64_t, kWeightBins> weights{};  // Continuous ones, by their size.
  std::vector<SynapseEvent> prunings;               // Empty unless they are logged.
};

// What a plastic projection knows of its units' spikes, besides `NetworkState::recent`.
struct RuleMemory {
  std::vector<float> target_traces;  // By unit, in the store's own form.

  // For each unit, and then for each spike in flight from the latest step back: see axons.hpp.
  std::vector<int> source_ticks;
  std::vector<float> source_traces;
};

constexpr Step kAlive = -1;  // In place of the step at which a unit died.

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
    const auto is_optional = [](const auto& array, std::size_t size) {
      return array.empty() || array.size() == size;
    };
    return potential.size() == units && input.size() == 2 * units && ready_at.size() == units &&
           spike_counts.size() == units && recent.size() == kRecentBytes * units &&
           is_optional(weighted_input, 2 * units) && is_optional(threshold, units) &&
           is_optional(regulated_counts, units) && is_optional(window_counts, units) &&
           is_optional(died_at, units);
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
  Conditions conditions;                       // Under which the rows are yet to catch up.
  std::vector<float> potential;                // V - V_rest, before synaptic input is added.
  std::vector<Step> ready_at;                  // The first step at which each unit may fire.
  std::vector<std::int64_t> spike_counts;      // Since the run began.
  std::vector<std::uint8_t> recent;            // kRecentBytes a unit: one bit for each tick.
  std::map<std::string, RuleMemory> memories;  // By group.

  // Each is empty unless the run has a use for it.
  std::vector<float> threshold;
  std::vector<std::int64_t> regulated_counts;  // The spike counts when homeostasis last acted.
  std::vector<std::int64_t> window_counts;     // Those when the present window of death began.
  std::vector<Step> died_at;

  // For each origin, the spikes of as many steps as its longest delay needs, the latest last.
  Rows in_flight;

  // What arrives at even steps, and then what arrives at odd steps.
  std::vector<std::uint32_t> input;   // The excitatory count, below the inhibitory one.
  std::vector<float> weighted_input;  // In mV. Empty if no store gives any.
};

// Sorted by step.
struct Stimulus {
  std::vector<Step> steps;
  std::vector<Unit> units;
  std::vector<float> amplitudes;

  void check() const {
    require(units.size() == steps.size() && amplitudes.size() == steps.size() &&
                std::ranges::is_sorted(steps),
            "a stimulus needs a unit and an amplitude for each of its sorted steps");
  }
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
  std::vector<double> field;  // One row for each step.
  std::vector<SynapseEvent> prunings;
  std::vector<SynapseEvent> births;
  std::size_t deaths = 0;
};

}  // namespace stdpnet

#pragma once

#include <span>

#include "engine/state.hpp"

namespace stdpnet {

// The injured synapses onto one block of units: frozen, each with a weight of its own. Their input
// is summed in mV, but always in the order of the sources, so the split cannot change a bit.
class InjuredSynapses {
 public:
  // Replaces them all. `rows` has a row for every unit.
  void set(const InjuredRows& rows, Unit first, Unit count) {
    rows_ = {};
    for (std::size_t source = 0; source < rows.size(); ++source) {
      for (const Unit& target : rows.within(source, first, first + count)) {
        const float weight = rows.weights[&target - rows.targets.data()];
        if (weight == 0) continue;
        rows_.targets.push_back(target - first);
        rows_.weights.push_back(weight);
      }
      rows_.end_row();
    }
  }

  bool empty() const { return rows_.targets.empty(); }

  [[gnu::noinline]] void transmit(std::span<const Unit> spikes, float* input) const {
    for (const Unit source : spikes) {
      const float* weight = rows_.weights.data() + rows_.offsets[source];
      for (const Unit target : rows_[source]) input[target] += *weight++;
    }
  }

 private:
  InjuredRows rows_;
};

}  // namespace stdpnet

#pragma once

#include <algorithm>
#include <vector>

#include "engine/kernels.hpp"
#include "engine/places.hpp"
#include "engine/state.hpp"
#include "model/synapse.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// The synaptic input on its way to one block's units, by place. What is sent at a step is read two
// steps later, from the same slot. There are two channels, and neither depends on the split into
// blocks:
//
// - Counts add up activations as integers, in any order, for each type of source.
// - Weighted input adds up mV, always in the order of the sources. It exists only once a store
//   has asked for it, so other runs do not pay for it.
class Input {
 public:
  explicit Input(Place places) : places_(places), counts_(2 * kSlots * places_) {}

  Count* counts(Step step, Population source) {
    return &counts_[(2 * (step % kSlots) + (source == Population::inhibitory)) * places_];
  }

  // Null unless it is expected.
  float* weighted(Step step) {
    return weighted_.empty() ? nullptr : &weighted_[step % kSlots * places_];
  }

  void expect_weighted() { weighted_.resize(kSlots * places_); }

  void save(Unit unit, Place place, NetworkState& state) {
    if (!weighted_.empty()) state.weighted_input.resize(state.input.size());
    for (std::size_t slot = 0; slot < kSlots; ++slot) {
      const std::size_t index = slot * state.potential.size() + unit;
      state.input[index] = counts(slot, Population::excitatory)[place] |
                           std::uint32_t{counts(slot, Population::inhibitory)[place]} << 16;
      if (weighted(slot)) state.weighted_input[index] = weighted(slot)[place];
    }
  }

  void restore(Unit unit, Place place, const NetworkState& state) {
    const bool has_weighted = !state.weighted_input.empty();
    if (has_weighted) expect_weighted();
    for (std::size_t slot = 0; slot < kSlots; ++slot) {
      const std::size_t index = slot * state.potential.size() + unit;
      counts(slot, Population::excitatory)[place] = static_cast<Count>(state.input[index]);
      counts(slot, Population::inhibitory)[place] = static_cast<Count>(state.input[index] >> 16);
      if (weighted(slot)) weighted(slot)[place] = has_weighted ? state.weighted_input[index] : 0;
    }
  }

 private:
  static constexpr std::size_t kSlots = model::kDelay;

  std::size_t places_;
  Buffer<Count> counts_;
  std::vector<float> weighted_;
};

}  // namespace stdpnet

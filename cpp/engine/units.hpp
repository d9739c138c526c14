#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/input.hpp"
#include "engine/kernels.hpp"
#include "engine/places.hpp"
#include "engine/spikes.hpp"
#include "engine/state.hpp"
#include "model/background.hpp"
#include "model/synapse.hpp"
#include "model/unit.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// One block's units, by place. Between steps, `potential_` holds V - V_rest without the synaptic
// input, which is added as the step begins.
class Units {
 public:
  Units(const model::UnitParameters& parameters, const model::Psps& psps,
        const model::BackgroundParameters& background, const Kernels& kernels,
        std::shared_ptr<const Places> places);

  void set_seed(std::uint64_t seed) { background_.set_seed(seed); }

  Input& input() { return input_; }

  // V - V_rest at a step that is about to be taken.
  float potential(Unit unit, Step step);

  // Takes one step. The spikes are valid until the next.
  Spikes fire(Step step, const Stimulus& stimulus);

  // Where the spikes of one of the last two steps were, in rising order.
  std::span<const Place> fired_at(Step step) const {
    return {fired_[step % 2].places.data(), fired_[step % 2].count};
  }

  void append_spike_counts(std::vector<std::int64_t>& counts) const;
  void save(NetworkState& state);
  void restore(const NetworkState& state);

 private:
  struct Spiking {
    Step ready_at = 0;
    std::int64_t count = 0;
  };

  struct Fired {
    Buffer<Place> places;
    std::size_t count = 0;
  };

  void receive(Place place, float input) {
    potential_[place] = model::receive(potential_[place], input);
  }

  void add_weighted_input(Step step);
  std::span<const Unit> fire_type(Population type, Step step, Fired& fired);
  Membranes membranes(Population type, Step step);
  std::size_t list_at_threshold(PlaceRange range, Place* listed) const;
  void zero_negligible();
  void add_background(Step step);
  void add_stimulus(Step step, const Stimulus& stimulus);

  const Kernels& kernels_;
  std::shared_ptr<const Places> places_;
  model::UnitParameters parameters_;
  model::Psps psps_;
  float k_mem_;
  model::Background background_;

  Buffer<float> potential_;
  Buffer<std::uint64_t> at_threshold_;  // One bit for each unit of a type.
  Buffer<Spiking> spiking_;
  Input input_;
  Fired fired_[2];
  Buffer<Unit> fired_units_;
  Buffer<Unit> hit_units_;
};

}  // namespace stdpnet

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/input.hpp"
#include "engine/kernels.hpp"
#include "engine/places.hpp"
#include "engine/spikes.hpp"
#include "engine/state.hpp"
#include "engine/unit_table.hpp"
#include "model/background.hpp"
#include "model/homeostasis.hpp"
#include "model/synapse.hpp"
#include "model/unit.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

struct UnitModel {
  UnitTable table;
  model::Psps psps;
  model::BackgroundParameters background;
  model::Homeostasis homeostasis;
};

// One block's units, by place. Between steps, `potential_` holds V - V_rest without the synaptic
// input, which is added as the step begins.
class Units {
 public:
  Units(const UnitModel& given, const Kernels& kernels, std::shared_ptr<const Places> places);

  void set_conditions(const Conditions& conditions);

  Input& input() { return input_; }

  // V - V_rest at a step that is about to be taken.
  float potential(Unit unit, Step step);

  float threshold(Unit unit) const { return threshold_[places_->of(unit)]; }

  // By place, what synaptic scaling multiplies weights by as the epoch ends. Null without it.
  const float* scaling_gains() const { return gains_.empty() ? nullptr : gains_.data(); }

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
    Step ready_at;
    std::uint64_t count : 44;
    std::uint64_t refractory : 20;
  };

  struct Fired {
    Buffer<Place> places;
    std::size_t count = 0;
  };

  void receive(Place place, float input) {
    potential_[place] = model::receive(potential_[place], input);
  }

  bool all_alike(Population type) const;
  std::span<const Unit> fire_type(Population type, Step step, Fired& fired);
  Membranes membranes(Population type, Step step);
  std::size_t list_at_threshold(PlaceRange range, Place* listed) const;
  void zero_negligible();
  void add_background(Step step);
  void add_stimulus(Step step, const Stimulus& stimulus);
  void regulate();

  const Kernels& kernels_;
  std::shared_ptr<const Places> places_;
  model::Psps psps_;
  model::Background background_;
  Buffer<float> threshold_;
  Buffer<float> k_mem_;
  bool units_differ_[2];  // Among the excitatory ones, and among the inhibitory ones.

  model::Homeostasis homeostasis_;
  bool plasticity_ = true;
  std::vector<std::int64_t> regulated_counts_;  // The spike counts when homeostasis last acted.
  std::vector<float> gains_;

  Buffer<float> potential_;
  Buffer<std::uint64_t> at_threshold_;  // One bit for each unit of a type.
  Buffer<Spiking> spiking_;
  Input input_;
  Fired fired_[2];
  Buffer<Unit> fired_units_;
  Buffer<Unit> hit_units_;
};

}  // namespace stdpnet

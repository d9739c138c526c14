#pragma once

#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "engine/electrodes.hpp"
#include "engine/input.hpp"
#include "engine/kernels.hpp"
#include "engine/places.hpp"
#include "engine/spikes.hpp"
#include "engine/state.hpp"
#include "engine/unit_table.hpp"
#include "model/background.hpp"
#include "model/death.hpp"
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
  model::Death death;
};

// One block's units, by place. Between steps, `potential_` holds V - V_rest without the synaptic
// input, which is added as the step begins. A dead unit's is minus infinity, which nothing raises.
class Units {
 public:
  Units(const UnitModel& given, const Kernels& kernels, std::shared_ptr<const Places> places);

  void set_conditions(const Conditions& conditions);

  // It leaves the thresholds, and the kind of homeostasis, as they are.
  void set_model(const UnitModel& given);

  // These take the whole network's units, and pass over those of other blocks.
  void set_thresholds(std::span<const Unit> units, std::span<const float> thresholds);
  void shift_potentials(std::span<const float> shifts);
  void set_electrodes(const Synapses& sensed);

  void kill(Place place);

  Input& input() { return input_; }

  // V - V_rest at a step that is about to be taken. It is NaN for the dead.
  float potential(Unit unit, Step step);
  void set_potential(Unit unit, float potential, Step step);

  // Adds to each electrode's field, at a step that is about to be taken.
  void sense(Step step, double* field);

  float threshold(Unit unit) const { return threshold_[places_->of(unit)]; }

  // By place, what synaptic scaling multiplies weights by as the epoch ends. Null without it.
  const float* scaling_gains() const { return gains_.empty() ? nullptr : gains_.data(); }

  // Takes one step. The spikes are valid until the next.
  Spikes fire(Step step, const Stimulus& stimulus);

  // Those that die as that step ends.
  std::span<const Unit> dying() const { return dying_; }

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

  static constexpr float kDead = -std::numeric_limits<float>::infinity();

  bool is_dead(Place place) const { return potential_[place] == kDead; }

  void receive(Place place, float input) {
    potential_[place] = model::receive(potential_[place], input);
  }

  float with_input(Place place, float potential, Step step);
  void note_whether_alike();
  bool all_alike(Population type) const;
  std::span<const Unit> fire_type(Population type, Step step, Fired& fired);
  Membranes membranes(Population type, Step step);
  std::size_t list_at_threshold(PlaceRange range, Place* listed) const;
  void zero_negligible();
  void add_background(Step step);
  void add_stimulus(Step step, const Stimulus& stimulus);
  void regulate();
  void let_over_active_die(Step step);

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

  model::Death death_;
  std::uint64_t noise_seed_ = 0;
  std::vector<std::int64_t> window_counts_;  // The spike counts when its window began.
  std::vector<Unit> dying_;

  Electrodes electrodes_[2];  // For the excitatory units, and for the inhibitory ones.

  Buffer<float> potential_;
  Buffer<std::uint64_t> at_threshold_;  // One bit for each unit of a type.
  Buffer<Spiking> spiking_;
  Input input_;
  Fired fired_[2];
  Buffer<Unit> fired_units_;
  Buffer<Unit> hit_units_;
};

}  // namespace stdpnet

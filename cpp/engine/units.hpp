#pragma once

#include <vector>

#include "engine/background.hpp"
#include "engine/kernels.hpp"
#include "engine/state.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// One block's integrate-and-fire units. Between steps, `potential_` holds V - V_rest without the
// synaptic input, which is added as the step begins.
class Units {
 public:
  Units(const Parameters& parameters, const Kernels& kernels, Unit first, Unit count,
        const std::vector<std::uint8_t>& inhibitory);

  void set_seed(std::uint64_t seed) { background_.set_seed(seed); }

  // Where the spikes of this step go. They are read two steps later.
  std::uint32_t* input(Step step) { return &input_[(step % 2) * padded_count()]; }

  // Likewise for injured synapses, once it has been made room for.
  float* injured_input(Step step) { return &injured_input_[(step % 2) * count_]; }
  void expect_injured_input() { injured_input_.resize(2 * std::size_t{count_}); }

  // V - V_rest at a step that is about to be taken.
  float potential(Unit unit, Step step);

  // Takes one step, and lists the units that fire in it. Returns their number.
  std::size_t fire(Step step, const Stimulus& stimulus, Unit* spikes);

  void append_spike_counts(std::vector<std::int64_t>& counts) const;
  void save(NetworkState& state) const;
  void restore(const NetworkState& state);

 private:
  struct Spiking {
    Step ready_at = 0;
    std::int64_t count = 0;
  };

  std::size_t padded_count() const { return tiled(count_); }
  std::size_t list_at_threshold(Unit* units) const;
  std::size_t reset_unless_refractory(Step step, Unit* units, std::size_t count);
  void zero_negligible();
  [[gnu::noinline]] void add_injured_input(Step step);
  void add_background(Step step);
  void add_stimulus(Step step, const Stimulus& stimulus);

  const Kernels& kernels_;
  Unit first_;
  Unit count_;
  std::size_t groups_;
  const std::vector<std::uint8_t>& inhibitory_;
  int refractory_[2];
  Background background_;
  float background_psp_;

  Buffer<float> potential_;
  Buffer<float> psp_excitatory_;
  Buffer<std::uint32_t> input_;
  Buffer<std::uint64_t> at_threshold_;
  Buffer<Spiking> spiking_;
  Membranes membranes_;
  std::vector<float> injured_input_;
};

}  // namespace stdpnet

#include "engine/units.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace stdpnet {

Units::Units(const Parameters& parameters, const Kernels& kernels, Unit first, Unit count,
             const std::vector<std::uint8_t>& inhibitory)
    : kernels_(kernels),
      first_(first),
      count_(count),
      groups_((count + 63) / 64),
      inhibitory_(inhibitory),
      refractory_{parameters.refractory_excitatory, parameters.refractory_inhibitory},
      background_(parameters.background_probability),
      background_psp_(static_cast<float>(parameters.background_psp)),
      potential_(padded_count()),
      psp_excitatory_(padded_count()),
      input_(2 * padded_count()),
      at_threshold_(groups_),
      spiking_(count),
      membranes_{potential_.data(),
                 psp_excitatory_.data(),
                 static_cast<float>(parameters.psp_inhibitory),
                 static_cast<float>(parameters.threshold),
                 static_cast<float>(std::exp(-1 / parameters.tau_mem)),
                 groups_} {
  require(membranes_.threshold > 0, "the threshold must lie above rest");
  for (Unit unit = 0; unit < count; ++unit) {
    psp_excitatory_[unit] = static_cast<float>(inhibitory[first + unit] ? parameters.psp_excitatory
                                                                        : parameters.psp_plastic);
  }
}

float Units::potential(Unit unit, Step step) {
  unit -= first_;
  const std::uint32_t counts = input(step)[unit];
  const float injured = injured_input_.empty() ? 0 : injured_input(step)[unit];
  return (potential_[unit] + injured) +
         (static_cast<float>(counts % kInhibitoryInput) * psp_excitatory_[unit] +
          static_cast<float>(counts / kInhibitoryInput) * membranes_.psp_inhibitory);
}

// S(t) = V(t) >= threshold, unless refractory
// V(t + 1) = V_rest + (1 - S(t)) (V(t) - V_rest) k_mem + B(t) + I(t) + synaptic input
std::size_t Units::fire(Step step, const Stimulus& stimulus, Unit* spikes) {
  if (!injured_input_.empty()) add_injured_input(step);
  kernels_.integrate(membranes_, input(step), at_threshold_.data());
  const std::size_t fired = reset_unless_refractory(step, spikes, list_at_threshold(spikes));
  if (step % 256 == 0) zero_negligible();
  add_background(step);
  add_stimulus(step, stimulus);
  return fired;
}

std::size_t Units::list_at_threshold(Unit* units) const {
  std::size_t count = 0;
  for (std::size_t group = 0; group < groups_; ++group) {
    // Most groups hold none, one or two: taking two blindly saves a mispredicted branch.
    std::uint64_t bits = at_threshold_[group];
    do {
      for (int blind = 0; blind < 2; ++blind) {
        units[count] = static_cast<Unit>(64 * group + std::countr_zero(bits | 1ull << 63));
        count += bits != 0;
        bits &= bits - 1;
      }
    } while (bits);
  }
  // Padding reaches the threshold only as NaN, under parameters that overflow.
  while (count && units[count - 1] >= count_) --count;
  return count;
}

std::size_t Units::reset_unless_refractory(Step step, Unit* units, std::size_t count) {
  std::size_t fired = 0;
  for (const Unit unit : std::span(units, count)) {
    Spiking& spiking = spiking_[unit];
    if (step < spiking.ready_at) continue;
    spiking = {step + 1 + refractory_[inhibitory_[first_ + unit] != 0], spiking.count + 1};
    potential_[unit] = 0;
    units[fired++] = first_ + unit;
  }
  return fired;
}

void Units::add_injured_input(Step step) {
  float* const input = injured_input(step);
  for (Unit unit = 0; unit < count_; ++unit) potential_[unit] += std::exchange(input[unit], 0.f);
}

void Units::add_background(Step step) {
  background_.draw(step, first_, first_ + count_,
                   [this](Unit unit) { potential_[unit - first_] += background_psp_; });
}

void Units::add_stimulus(Step step, const Stimulus& stimulus) {
  const auto& steps = stimulus.steps;
  for (std::size_t event = std::lower_bound(steps.begin(), steps.end(), step) - steps.begin();
       event < steps.size() && steps[event] == step; ++event) {
    const Unit unit = stimulus.units[event] - first_;
    if (unit < count_) potential_[unit] += stimulus.amplitudes[event];
  }
}

// Denormal numbers are slow, and a unit without input would decay into them.
void Units::zero_negligible() {
  for (float& potential : std::span(potential_.data(), count_)) {
    potential = std::fabs(potential) < 1e-15f ? 0 : potential;
  }
}

void Units::append_spike_counts(std::vector<std::int64_t>& counts) const {
  for (Unit unit = 0; unit < count_; ++unit) counts.push_back(spiking_[unit].count);
}

void Units::save(NetworkState& state) const {
  for (Unit unit = 0; unit < count_; ++unit) {
    state.potential[first_ + unit] = potential_[unit];
    state.input[first_ + unit] = input_[unit];
    state.input[inhibitory_.size() + first_ + unit] = input_[padded_count() + unit];
    state.ready_at[first_ + unit] = spiking_[unit].ready_at;
    state.spike_counts[first_ + unit] = spiking_[unit].count;
  }
  if (injured_input_.empty()) return;
  state.injured_input.resize(2 * inhibitory_.size());
  for (const std::size_t parity : {0, 1}) {
    std::copy_n(&injured_input_[parity * count_], count_,
                &state.injured_input[parity * inhibitory_.size() + first_]);
  }
}

void Units::restore(const NetworkState& state) {
  for (Unit unit = 0; unit < count_; ++unit) {
    potential_[unit] = state.potential[first_ + unit];
    input_[unit] = state.input[first_ + unit];
    input_[padded_count() + unit] = state.input[inhibitory_.size() + first_ + unit];
    spiking_[unit] = {state.ready_at[first_ + unit], state.spike_counts[first_ + unit]};
  }
  if (state.injured_input.empty()) return;
  expect_injured_input();
  for (const std::size_t parity : {0, 1}) {
    std::copy_n(&state.injured_input[parity * inhibitory_.size() + first_], count_,
                &injured_input_[parity * count_]);
  }
}

}  // namespace stdpnet

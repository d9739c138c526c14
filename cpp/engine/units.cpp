#include "engine/units.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace stdpnet {

Units::Units(const model::UnitParameters& parameters, const model::Psps& psps,
             const model::BackgroundParameters& background, const Kernels& kernels,
             std::shared_ptr<const Places> places)
    : kernels_(kernels),
      places_(std::move(places)),
      parameters_(parameters),
      psps_(psps),
      k_mem_(static_cast<float>(parameters.k_mem())),
      background_(background),
      potential_(places_->size()),
      at_threshold_(places_->size() / 64),
      spiking_(places_->size()),
      input_(places_->size()),
      fired_{{Buffer<Place>(places_->size() + 1)}, {Buffer<Place>(places_->size() + 1)}},
      fired_units_(places_->size()),
      hit_units_(places_->size()) {
  require(static_cast<float>(parameters.threshold) > 0, "the threshold must lie above rest");
}

Spikes Units::fire(Step step, const Stimulus& stimulus) {
  // These complete V(t) and find S(t).
  add_weighted_input(step);
  Fired& fired = fired_[step % 2];
  fired.count = 0;
  const Spikes spikes{.excitatory = fire_type(Population::excitatory, step, fired),
                      .inhibitory = fire_type(Population::inhibitory, step, fired)};

  // These go toward V(t + 1).
  if (step % 256 == 0) zero_negligible();
  add_background(step);
  add_stimulus(step, stimulus);
  return spikes;
}

float Units::potential(Unit unit, Step step) {
  const Place place = places_->of(unit);
  const float* const weighted = input_.weighted(step);
  const float counted = model::synaptic_input<float>(
      input_.counts(step, Population::excitatory)[place],
      static_cast<float>(psps_.from_excitatory(places_->is_inhibitory(place))),
      input_.counts(step, Population::inhibitory)[place],
      static_cast<float>(psps_.from_inhibitory));
  const float V = model::receive(potential_[place], weighted ? weighted[place] : 0);
  return model::receive(V, counted);
}

void Units::add_weighted_input(Step step) {
  float* const weighted = input_.weighted(step);
  if (!weighted) return;
  for (Place place = 0; place < potential_.size(); ++place) {
    receive(place, std::exchange(weighted[place], 0.f));
  }
}

// Leaks every unit as if it did not fire, and then resets the few that do. They join `fired`.
std::span<const Unit> Units::fire_type(Population type, Step step, Fired& fired) {
  kernels_.integrate(membranes(type, step), at_threshold_.data());
  Place* const listed = &fired.places[fired.count];
  Unit* const units = &fired_units_[fired.count];
  const Step ready_at =
      model::ready_after_spike(step, parameters_.refractory(type == Population::inhibitory));

  std::size_t count = 0;
  for (const Place place : std::span(listed, list_at_threshold(places_->range_of(type), listed))) {
    Spiking& spiking = spiking_[place];
    if (!model::fires_at_threshold(step, spiking.ready_at)) continue;
    spiking.ready_at = ready_at;
    ++spiking.count;
    potential_[place] = model::leak_or_reset(potential_[place], true, k_mem_);
    listed[count] = place;
    units[count++] = places_->unit_at(place);
  }
  fired.count += count;
  return {units, count};
}

Membranes Units::membranes(Population type, Step step) {
  const PlaceRange range = places_->range_of(type);
  return {
      .potential = &potential_[range.first],
      .from_excitatory = input_.counts(step, Population::excitatory) + range.first,
      .from_inhibitory = input_.counts(step, Population::inhibitory) + range.first,
      .psp_excitatory = static_cast<float>(psps_.from_excitatory(type == Population::inhibitory)),
      .psp_inhibitory = static_cast<float>(psps_.from_inhibitory),
      .threshold = static_cast<float>(parameters_.threshold),
      .k_mem = k_mem_,
      .groups = (range.count() + 63) / 64};
}

std::size_t Units::list_at_threshold(PlaceRange range, Place* listed) const {
  std::size_t count = 0;
  const std::uint64_t* group = at_threshold_.data();
  for (Place first = range.first; first < range.end; first += 64) {
    // Most groups hold none, one or two: taking two blindly saves a mispredicted branch.
    std::uint64_t bits = *group++;
    do {
      for (int blind = 0; blind < 2; ++blind) {
        listed[count] = first + std::countr_zero(bits | 1ull << 63);
        count += bits != 0;
        bits &= bits - 1;
      }
    } while (bits);
  }
  // Unused places reach the threshold only as NaN, under parameters that overflow.
  while (count && listed[count - 1] >= range.end) --count;
  return count;
}

// Denormal numbers are slow, and a unit without input would decay into them.
void Units::zero_negligible() {
  for (float& potential : std::span(potential_.data(), potential_.size())) {
    potential = std::fabs(potential) < 1e-15f ? 0 : potential;
  }
}

void Units::add_background(Step step) {
  // Drawing them all first lets the cache misses of many events overlap.
  const Places& places = *places_;
  Unit* end = hit_units_.data();
  background_.draw(step, places.units().first, places.units().end(),
                   [&](Unit unit) { *end++ = unit; });
  const float B = background_.psp();
  for (const Unit* unit = hit_units_.data(); unit < end; ++unit) receive(places.of(*unit), B);
}

void Units::add_stimulus(Step step, const Stimulus& stimulus) {
  const auto& steps = stimulus.steps;
  for (std::size_t event = std::lower_bound(steps.begin(), steps.end(), step) - steps.begin();
       event < steps.size() && steps[event] == step; ++event) {
    const Unit unit = stimulus.units[event];
    if (places_->units().contains(unit)) receive(places_->of(unit), stimulus.amplitudes[event]);
  }
}

void Units::append_spike_counts(std::vector<std::int64_t>& counts) const {
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) {
    counts.push_back(spiking_[places_->of(unit)].count);
  }
}

void Units::save(NetworkState& state) {
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) {
    const Place place = places_->of(unit);
    state.potential[unit] = potential_[place];
    state.ready_at[unit] = spiking_[place].ready_at;
    state.spike_counts[unit] = spiking_[place].count;
    input_.save(unit, place, state);
  }
}

void Units::restore(const NetworkState& state) {
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) {
    const Place place = places_->of(unit);
    potential_[place] = state.potential[unit];
    spiking_[place] = {.ready_at = state.ready_at[unit], .count = state.spike_counts[unit]};
    input_.restore(unit, place, state);
  }
}

}  // namespace stdpnet

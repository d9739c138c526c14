#include "engine/units.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace stdpnet {

Units::Units(const UnitModel& given, const Kernels& kernels, std::shared_ptr<const Places> places)
    : kernels_(kernels),
      places_(std::move(places)),
      background_(given.background),
      threshold_(places_->size()),
      k_mem_(places_->size()),
      homeostasis_(given.homeostasis),
      potential_(places_->size()),
      at_threshold_(places_->size() / 64),
      spiking_(places_->size()),
      input_(places_->size()),
      fired_{{Buffer<Place>(places_->size() + 1)}, {Buffer<Place>(places_->size() + 1)}},
      fired_units_(places_->size()),
      hit_units_(places_->size()) {
  std::fill_n(threshold_.data(), threshold_.size(), 1.f);  // Unused places must never reach it.
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) {
    const Place place = places_->of(unit);
    threshold_[place] = static_cast<float>(given.table.threshold[unit]);
    require(threshold_[place] > 0, "the threshold must lie above rest");
  }
  const model::Regulated regulated = homeostasis_.regulated;
  if (regulated != model::Regulated::none) regulated_counts_.resize(places_->size());
  if (regulated == model::Regulated::scaling) gains_.resize(places_->size());
  set_model(given);
}

void Units::set_model(const UnitModel& given) {
  require(given.death.window > 0, "a window of death must last a step or more");
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) {
    const Place place = places_->of(unit);
    const int refractory = given.table.refractory[unit];
    k_mem_[place] = static_cast<float>(model::k_mem_of(given.table.tau_mem[unit]));
    spiking_[place].refractory = refractory;
    require(k_mem_[place] > 0, "a membrane's time constant is too short");
    require(refractory == spiking_[place].refractory, "a refractory time is out of range");
  }
  note_whether_alike();
  psps_ = given.psps;
  background_ = model::Background(given.background);
  background_.set_seed(noise_seed_);
  homeostasis_.target = given.homeostasis.target;
  homeostasis_.rate = given.homeostasis.rate;

  // A new kind of window counts only the spikes from now on.
  if (!given.death.is_on() || given.death.window != death_.window) window_counts_.clear();
  death_ = given.death;
  while (death_.is_on() && window_counts_.size() < places_->size()) {
    window_counts_.push_back(spiking_[window_counts_.size()].count);
  }
}

void Units::set_thresholds(std::span<const Unit> units, std::span<const float> thresholds) {
  for (std::size_t index = 0; index < units.size(); ++index) {
    if (!places_->units().contains(units[index])) continue;
    threshold_[places_->of(units[index])] = thresholds[index];
  }
  note_whether_alike();
}

void Units::shift_potentials(std::span<const float> shifts) {
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) receive(places_->of(unit), shifts[unit]);
}

void Units::set_electrodes(const Synapses& sensed) {
  electrodes_[0] = Electrodes(sensed, *places_, Population::excitatory);
  electrodes_[1] = Electrodes(sensed, *places_, Population::inhibitory);
  for (Place place = 0; place < places_->range_of(Population::all).end; ++place) {
    if (is_dead(place)) electrodes_[places_->is_inhibitory(place)].ignore(place);
  }
}

void Units::kill(Place place) {
  potential_[place] = kDead;
  electrodes_[places_->is_inhibitory(place)].ignore(place);
}

void Units::note_whether_alike() {
  units_differ_[0] =
      homeostasis_.regulated == model::Regulated::threshold || !all_alike(Population::excitatory);
  units_differ_[1] = !all_alike(Population::inhibitory);
}

bool Units::all_alike(Population type) const {
  const auto [first, end] = places_->range_of(type);
  for (Place place = first; place < end; ++place) {
    if (threshold_[place] != threshold_[first] || k_mem_[place] != k_mem_[first]) return false;
  }
  return true;
}

void Units::set_conditions(const Conditions& conditions) {
  noise_seed_ = conditions.noise_seed;
  background_.set_seed(noise_seed_);
  plasticity_ = conditions.plasticity;
}

Spikes Units::fire(Step step, const Stimulus& stimulus) {
  // These complete V(t) and find S(t).
  Fired& fired = fired_[step % 2];
  fired.count = 0;
  const Spikes spikes{.excitatory = fire_type(Population::excitatory, step, fired),
                      .inhibitory = fire_type(Population::inhibitory, step, fired)};

  // These go toward V(t + 1).
  if (step % 256 == 0) zero_negligible();
  add_background(step);
  add_stimulus(step, stimulus);
  if (!regulated_counts_.empty() && (step + 1) % kEpoch == 0) regulate();
  dying_.clear();
  if (death_.acts_at(step + 1)) let_over_active_die(step + 1);
  return spikes;
}

float Units::potential(Unit unit, Step step) {
  const Place place = places_->of(unit);
  if (is_dead(place)) return std::numeric_limits<float>::quiet_NaN();
  return with_input(place, potential_[place], step);
}

// The step's input has yet to be added. Rounding must not leave V short of a threshold.
void Units::set_potential(Unit unit, float potential, Step step) {
  const Place place = places_->of(unit);
  if (is_dead(place)) return;
  float without_input = potential - with_input(place, 0, step);
  for (float nudge = 1e-7f; with_input(place, without_input, step) < potential; nudge *= 2) {
    without_input += nudge;
  }
  potential_[place] = without_input;
}

void Units::sense(Step step, double* field) {
  electrodes_[0].sense(kernels_, membranes(Population::excitatory, step), field);
  electrodes_[1].sense(kernels_, membranes(Population::inhibitory, step), field);
}

float Units::with_input(Place place, float potential, Step step) {
  const float* const weighted = input_.weighted(step);
  const float counted = model::synaptic_input<float>(
      input_.counts(step, Population::excitatory)[place],
      static_cast<float>(psps_.from_excitatory(places_->is_inhibitory(place))),
      input_.counts(step, Population::inhibitory)[place],
      static_cast<float>(psps_.from_inhibitory(places_->is_inhibitory(place))));
  const float V = model::receive(potential, weighted ? weighted[place] : 0);
  return model::receive(V, counted);
}

// Leaks every unit as if it did not fire, and then resets the few that do. They join `fired`.
std::span<const Unit> Units::fire_type(Population type, Step step, Fired& fired) {
  kernels_.integrate(membranes(type, step), at_threshold_.data());
  Place* const listed = &fired.places[fired.count];
  Unit* const units = &fired_units_[fired.count];

  std::size_t count = 0;
  for (const Place place : std::span(listed, list_at_threshold(places_->range_of(type), listed))) {
    Spiking& spiking = spiking_[place];
    if (!model::fires_at_threshold(step, spiking.ready_at)) continue;
    spiking.ready_at = model::ready_after_spike(step, spiking.refractory);
    ++spiking.count;
    potential_[place] = model::leak_or_reset(potential_[place], true, k_mem_[place]);
    listed[count] = place;
    units[count++] = places_->unit_at(place);
  }
  fired.count += count;
  return {units, count};
}

Membranes Units::membranes(Population type, Step step) {
  const PlaceRange range = places_->range_of(type);
  const bool inhibitory = type == Population::inhibitory;
  float* const weighted = input_.weighted(step);
  return {.potential = &potential_[range.first],
          .from_excitatory = input_.counts(step, Population::excitatory) + range.first,
          .from_inhibitory = input_.counts(step, Population::inhibitory) + range.first,
          .psp_excitatory = static_cast<float>(psps_.from_excitatory(inhibitory)),
          .psp_inhibitory = static_cast<float>(psps_.from_inhibitory(inhibitory)),
          .weighted = weighted ? weighted + range.first : nullptr,
          .threshold = &threshold_[range.first],
          .k_mem = &k_mem_[range.first],
          .units_differ = units_differ_[inhibitory],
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

void Units::regulate() {
  std::array<float, kEpoch + 1> gain_after;
  for (int spikes = 0; spikes <= kEpoch; ++spikes) {
    gain_after[spikes] = plasticity_ ? homeostasis_.gain(spikes, kEpoch) : 1;
  }
  for (Place place = 0; place < places_->range_of(Population::excitatory).end; ++place) {
    const std::int64_t count = spiking_[place].count;
    const std::int64_t spikes = count - std::exchange(regulated_counts_[place], count);
    const float gain = is_dead(place) ? 1 : gain_after[std::clamp<std::int64_t>(spikes, 0, kEpoch)];
    if (gains_.empty()) {
      threshold_[place] = model::regulated_threshold(threshold_[place], gain);
    } else {
      gains_[place] = gain;
    }
  }
}

void Units::let_over_active_die(Step step) {
  const Stream at_step = Stream(noise_seed_, Purpose::death).child(step);
  for (Place place = 0; place < places_->range_of(Population::all).end; ++place) {
    const std::int64_t count = spiking_[place].count;
    const std::int64_t spikes = count - std::exchange(window_counts_[place], count);
    if (!death_.is_over_active(spikes) || is_dead(place)) continue;
    const Unit unit = places_->unit_at(place);
    if (!death_.strikes(step, at_step.child(unit).uniform())) continue;
    kill(place);
    dying_.push_back(unit);
  }
}

void Units::append_spike_counts(std::vector<std::int64_t>& counts) const {
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) {
    counts.push_back(spiking_[places_->of(unit)].count);
  }
}

void Units::save(NetworkState& state) {
  const std::size_t units = state.potential.size();
  if (!regulated_counts_.empty()) state.threshold.resize(units);
  if (!regulated_counts_.empty()) state.regulated_counts.resize(units);
  if (!window_counts_.empty()) state.window_counts.resize(units);
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) {
    const Place place = places_->of(unit);
    state.potential[unit] = potential_[place];
    state.ready_at[unit] = spiking_[place].ready_at;
    state.spike_counts[unit] = spiking_[place].count;
    input_.save(unit, place, state);
    if (!state.threshold.empty()) state.threshold[unit] = threshold_[place];
    if (!regulated_counts_.empty()) state.regulated_counts[unit] = regulated_counts_[place];
    if (!window_counts_.empty()) state.window_counts[unit] = window_counts_[place];
  }
}

void Units::restore(const NetworkState& state) {
  require(regulated_counts_.empty() || !(state.threshold.empty() || state.regulated_counts.empty()),
          "the state has nothing for homeostasis");
  require(window_counts_.empty() || !state.window_counts.empty(),
          "the state has nothing for the window of death");
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) {
    const Place place = places_->of(unit);
    potential_[place] = state.potential[unit];
    spiking_[place].ready_at = state.ready_at[unit];
    spiking_[place].count = state.spike_counts[unit];
    input_.restore(unit, place, state);
    if (!state.threshold.empty()) threshold_[place] = state.threshold[unit];
    if (!regulated_counts_.empty()) regulated_counts_[place] = state.regulated_counts[unit];
    if (!window_counts_.empty()) window_counts_[place] = state.window_counts[unit];
  }
  note_whether_alike();
}

}  // namespace stdpnet

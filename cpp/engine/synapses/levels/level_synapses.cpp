#include "engine/synapses/levels/level_synapses.hpp"

#include <cmath>
#include <utility>

#include "engine/spikes.hpp"
#include "support/dispatch.hpp"

namespace stdpnet {
namespace {

// exp(offset + rate * n). Negligible factors become zero, since denormal products are slow.
Powers powers(double rate, double offset) {
  const auto entry = [](double exponent) {
    return exponent < -34 ? 0.0f : static_cast<float>(std::exp(exponent));
  };
  return {.high = small_table([=](int n) { return entry(rate * 16 * n); }),
          .low = small_table([=](int n) { return entry(offset + rate * n); })};
}

// 1 - k^n. Multiplying by k^n itself, which is nearly 1, would repeat one rounding error forever.
// Like the powers, it is made of two factors. Rounding it otherwise would change every run.
float loss_over(const model::Decay& k, int steps) {
  const auto high = static_cast<float>(1 - k.over(steps / 16 * 16));
  const auto low = static_cast<float>(1 - k.over(steps % 16));
  return (high + low) - high * low;
}

RowContext closed_form_of(const model::LevelRule& rule) {
  const double act_rate = rule.k_act.rate();
  const double syn_rate = rule.k_syn.rate();
  RowContext context{.growth = powers(act_rate, 0),
                     .trace_decay = powers(-syn_rate, 0),
                     .gain = powers(act_rate - syn_rate, syn_rate),
                     .over = {},
                     .M_max = rule.after_spike({}).M,  // Whatever it was before.
                     .bands = rule.bands};
  const auto& [high, low] = context.trace_decay;
  for (int steps = 0; steps < std::ssize(context.over); ++steps) {
    context.over[steps] = {.loss = loss_over(rule.k_act, steps),
                           .trace_decay = high.values[steps / 16] * low.values[steps % 16]};
  }
  return context;
}

Dated<model::LevelRule::Traces> source_of(const PlasticRow& row) { return {{row.trace}, row.tick}; }

}  // namespace

LevelSynapses::LevelSynapses(const Site& site, const model::LevelRule& rule, bool log_prunings)
    : PlasticSynapses(site, rule.new_synapse(), log_prunings),
      kernels_(STDPNET_DISPATCH(level_kernels, site.instruction_set)),
      rule_(rule),
      context_(closed_form_of(rule)),
      // The sources, whose spikes a saved state needs too, come first.
      history_(places_->range_of(site.target).end, {context_.M_max}),
      busy_sources_(site.unit_count),
      busy_rows_(site.unit_count + kRowsAhead) {
  require(site.source == Population::excitatory, "the level rule needs excitatory sources");
  constexpr Place kPlacesThatStayCached = 50'000;
  context_.targets_stay_cached = history_.size() < kPlacesThatStayCached;
}

void LevelSynapses::prepare(std::span<const Unit> arrived, int tick) {
  constexpr std::size_t kRowsThatStayCached = 400;
  const PlasticArrays arrays = stored();
  const float M_max = context_.M_max;
  PlasticRow *const rows = rows_.data(), *const busy_rows = busy_rows_.data();
  Unit* const busy_sources = busy_sources_.data();
  std::size_t busy = 0;
  for (const Unit& source : arrived) {
    __builtin_prefetch(rows + (&source)[Arrivals::kSpare]);
    const PlasticRow row = rows[source];
    if (arrived.size() < kRowsThatStayCached) {
      __builtin_prefetch(arrays.keys + row.start);
      __builtin_prefetch(arrays.values + row.start);
    }
    busy_sources[busy] = source;
    busy_rows[busy] = row;
    busy += row.count > 0;
    rows[source].tick = tick + 1;
    rows[source].trace = M_max;
  }
  busy_count_ = busy;
}

void LevelSynapses::transmit(const Traffic& traffic) {
  const std::span own(traffic.own.begin(), std::ranges::lower_bound(traffic.own, history_.size()));
  if (plasticity_) {
    for (const Place place : own) history_.mark_firing(place);
    run({stored(), traffic.tick, traffic.counts}, busy_rows_.data(),
        {busy_sources_.data(), busy_count_}, tally_);
  } else {
    deliver_unchanged(traffic.counts);
  }
  for (const Place place : own) history_.push(place, traffic.tick);
}

void LevelSynapses::deliver_unchanged(Count* counts) {
  constexpr std::size_t kKeysInALine = 16;
  const std::uint32_t* const keys = stored().keys;
  for (std::size_t index = 0; index < busy_count_; ++index) {
    const PlasticRow row = busy_rows_[index], upcoming = busy_rows_[index + kRowsAhead];
    for (std::size_t at = 0; at < row.count; at += kKeysInALine) {
      __builtin_prefetch(keys + upcoming.start + at);
    }
#pragma GCC unroll 4
    for (const std::uint32_t key : std::span(keys + row.start, row.count)) {
      counts[target_of(key)] += key & kActivationMask;
    }
  }
}

void LevelSynapses::catch_up(Unit source, PlasticRow row, PlasticArrays arrays, int tick,
                             Tally& tally) {
  PlasticRow rows[1 + kRowsAhead] = {row};
  if (row.count) run({arrays, tick, nullptr}, rows, {&source, 1}, tally);
}

void LevelSynapses::catch_up_all(int tick) {
  constexpr std::size_t kListed = 1024;
  PlasticRow rows[kListed + kRowsAhead] = {};
  for (std::size_t first = 0; first < occupied_.size(); first += kListed) {
    const std::span sources(&occupied_[first], std::min(kListed, occupied_.size() - first));
    std::ranges::transform(sources, rows, [this](Unit source) { return rows_[source]; });
    run({stored(), tick, nullptr}, rows, sources, tally_);
  }
}

void LevelSynapses::run(const RowUpdate& update, PlasticRow* rows, std::span<const Unit> sources,
                        Tally& tally) {
  context_.pruning = rule_.pruning;
  context_.recent = history_.recent();
  context_.older = history_.older();
  for (std::size_t done = 0; done < sources.size();) {
    PlasticRow& row = rows[done];
    if (row.count <= kBatch) {
      done += run_batch(update, {&row, sources.size() - done}, &sources[done], tally);
    } else {
      const std::uint32_t rest = std::exchange(row.count, kBatch) - kBatch;
      run_batch(update, {&row, 1}, &sources[done], tally);
      row.start += kBatch;
      row.count = rest;
    }
  }
}

// Returns how many of the rows it took.
std::size_t LevelSynapses::run_batch(const RowUpdate& update, std::span<const PlasticRow> rows,
                                     const Unit* sources, Tally& tally) {
  const bool fires = update.input != nullptr;
  Unsettled unsettled[kBatch];
  const BatchDone done =
      kernels_.update_batch(context_, update, rows.data(), rows.size(), unsettled);
  for (const auto [row, position] : std::span(unsettled, done.unsettled)) {
    const std::uint32_t key = update.arrays.keys[position];
    const Replayed replayed = replay(rule_, history_, synapse_at(update.arrays, position),
                                     source_of(rows[row]), target_of(key), update.until, fires);
    keep(replayed, sources[row], update.arrays, position, tally);
    if (fires) {
      // The kernel delivered the stored activation, which may have been out of date.
      update.input[target_of(key)] += rule_.weight(replayed.at_spike) - (key & kActivationMask);
    }
  }
  return done.rows;
}

void LevelSynapses::restart_history(int tick) {
  for (const Unit source : occupied_) {
    PlasticRow& row = rows_[source];
    row.trace = traces_at(rule_, source_of(row), tick).M;
    row.tick = 0;
  }
  for (Place place = 0; place < history_.size(); ++place) {
    history_.restart(place, traces_at(rule_, history_.latest(place), tick).M);
  }
}

// A unit's saved trace is M after its last spike, or at the epoch's start if it has not fired.
void LevelSynapses::save(NetworkState& state) const {
  state.trace.resize(rows_.size());
  const UnitRange own = places_->units();
  for (Unit unit = own.first; unit < own.end(); ++unit) {
    const Place place = places_->of(unit);
    if (place >= history_.size()) continue;
    state.trace[unit] = history_.latest(place).traces.M;
    history_.for_each_spike(place, 0, [&](int tick, auto) { state.mark_fired(unit, tick); });
  }
}

void LevelSynapses::restore_history(const NetworkState& state) {
  require(state.trace.size() == rows_.size(), "the level rule needs one trace for each unit");
  for (Unit unit = 0; unit < rows_.size(); ++unit) {
    const bool own = places_->units().contains(unit) && places_->of(unit) < history_.size();
    const float M = std::fabs(state.trace[unit]);  // The history has a use for the sign bit.
    rows_[unit].tick = 0;
    rows_[unit].trace = M;
    if (own) history_.restart(places_->of(unit), M);
    state.for_each_spike(unit, [&](int tick) {
      rows_[unit].tick = tick + 1;
      if (own) history_.push(places_->of(unit), tick);
    });
  }
}

}  // namespace stdpnet

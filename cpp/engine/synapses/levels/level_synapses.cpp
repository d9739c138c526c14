#include "engine/synapses/levels/level_synapses.hpp"

#include <cmath>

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
  const double plus_rate = rule.source.k.rate();
  RowContext context{.growth = powers(act_rate, 0),
                     .target_decay = powers(-rule.target.k.rate(), 0),
                     .gain = powers(act_rate - plus_rate, plus_rate),
                     .over = {},
                     .target_peak = rule.target.peak,
                     .bands = rule.bands};
  const auto [high, low] = powers(-plus_rate, 0);
  for (int steps = 0; steps < std::ssize(context.over); ++steps) {
    context.over[steps] = {.loss = loss_over(rule.k_act, steps),
                           .source_decay = high.values[steps / 16] * low.values[steps % 16]};
  }
  return context;
}

}  // namespace

LevelSynapses::LevelSynapses(const Site& site, const model::LevelRule& rule)
    : PlasticSynapses(site, rule.source, first_values_of(rule)),
      kernels_(STDPNET_DISPATCH(level_kernels, site.instruction_set)),
      rule_(rule),
      context_(closed_form_of(rule)),
      history_(places_->range_of(site.target).end, rule.target.peak) {}

void LevelSynapses::retune(const model::LevelRule& rule) {
  if (rule.bands.width != rule_.bands.width) {
    change_values(
        [&](model::Synapse old) { return model::rebanded(old, rule_.bands, rule.bands); });
  }
  retune_sources(rule.source, first_values_of(rule));
  rule_ = rule;
  context_ = closed_form_of(rule);
  history_.set_peak(rule.target.peak);
}

void LevelSynapses::set_conditions(const Conditions& conditions) {
  PlasticSynapses::set_conditions(conditions);
  rule_.pruning = conditions.pruning;
}

void LevelSynapses::transmit(const Traffic& traffic) {
  const std::span own(traffic.own.begin(), std::ranges::lower_bound(traffic.own, history_.size()));
  if (plasticity_) {
    for (const Place place : own) history_.mark_firing(place);
    run({stored(), traffic.tick, traffic.counts}, firing_, tally_);
  } else {
    deliver_unchanged(traffic.counts);
  }
  for (const Place place : own) history_.push(place, traffic.tick);
}

void LevelSynapses::deliver_unchanged(Count* counts) {
  constexpr std::size_t kKeysInALine = 16;
  const std::uint32_t* const keys = stored().keys;
  for (std::size_t index = 0; index < firing_.size; ++index) {
    const Row row = firing_.rows[index], upcoming = firing_.rows[index + kRowsAhead];
    for (std::size_t at = 0; at < row.count; at += kKeysInALine) {
      __builtin_prefetch(keys + upcoming.start + at);
    }
#pragma GCC unroll 4
    for (const std::uint32_t key : std::span(keys + row.start, row.count)) {
      counts[target_of(key)] += key & kActivationMask;
    }
  }
}

void LevelSynapses::catch_up(PlasticArrays arrays, RowList<Row> list, int tick, Tally& tally) {
  run({arrays, tick, nullptr}, list, tally);
}

void LevelSynapses::run(const RowUpdate& update, RowList<Row> list, Tally& tally) {
  context_.pruning = rule_.pruning;
  context_.recent = history_.recent();
  context_.older = history_.older();
  context_.targets_stay_cached = history_.size() < kPlacesThatStayCached;
  in_batches(list, [&](RowList<Row> rest) { return run_batch(update, rest, tally); });
}

// Returns how many of the rows it took.
std::size_t LevelSynapses::run_batch(const RowUpdate& update, RowList<Row> list, Tally& tally) {
  const bool fires = update.input != nullptr;
  Unsettled unsettled[kBatch];
  const BatchDone done = kernels_.update_batch(context_, update, list.rows, list.size, unsettled);
  for (const auto [row, position] : std::span(unsettled, done.unsettled)) {
    const std::uint32_t key = update.arrays.keys[position];
    const Replayed replayed =
        replay(rule_, history_, synapse_at(update.arrays, position), source_of(list.rows[row]),
               target_of(key), update.until, fires);
    keep(replayed, list.sources[row], update.arrays, position, tally);
    if (fires) {
      // The kernel delivered the stored activation, which may have been out of date.
      update.input[target_of(key)] += rule_.weight(replayed.at_spike) - (key & kActivationMask);
    }
  }
  return done.rows;
}

void LevelSynapses::restart_targets(int tick) {
  for (Place place = 0; place < history_.size(); ++place) {
    history_.restart(place, trace_at(rule_.target, history_.latest(place), tick));
  }
}

// A unit's saved trace is M after its last spike, or at the epoch's start if it has not fired.
void LevelSynapses::save_target(Unit unit, NetworkState& state, RuleMemory& memory) const {
  const Place place = places_->of(unit);
  const bool is_target = place < history_.size();
  put_trace(memory.target_traces, unit, is_target ? history_.latest(place).trace : 0);
  if (!is_target) return;
  history_.for_each_spike(place, 0, [&](int tick, float) { state.mark_fired(unit, tick); });
}

void LevelSynapses::restore_target(Unit unit, const NetworkState& state, const RuleMemory& memory) {
  const Place place = places_->of(unit);
  float M = 0;
  get_trace(memory.target_traces, unit, M);
  if (place >= history_.size()) return;
  history_.restart(place, std::fabs(M));  // The history has a use for the sign bit.
  state.for_each_spike(unit, [&](int tick) { history_.push(place, tick); });
}

}  // namespace stdpnet

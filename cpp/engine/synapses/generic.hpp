#pragma once

#include <cstring>
#include <type_traits>

#include "engine/kernels.hpp"
#include "engine/synapses/plastic.hpp"
#include "engine/synapses/trace_history.hpp"

namespace stdpnet {

// The generic path, which runs any rule: a row catches up by replaying each of its synapses.
template <model::Rule Rule>
class GenericSynapses final : public PlasticSynapses {
 public:
  GenericSynapses(const Site& site, const Rule& rule, bool log_prunings)
      : PlasticSynapses(site, rule.new_synapse(), log_prunings),
        rule_(rule),
        history_(places_->size()),
        source_traces_(site.unit_count) {}

  std::unique_ptr<Store> copy() const override { return std::make_unique<GenericSynapses>(*this); }

  bool gives_weighted_input() const override { return kWeighted; }

  void transmit(const Traffic& traffic) override {
    for (const Place place : traffic.own) history_.mark_firing(place);
    for (const Unit source : traffic.arrived) {
      transmit_row(source, traffic);
      note_source_spike(source, traffic.tick);
    }
    for (const Place place : traffic.own) history_.push(rule_, place, traffic.tick);
  }

  // A unit's saved traces are those at the epoch's start.
  void save(NetworkState& state) const override {
    state.trace.resize(kTraceCount * rows_.size());
    const UnitRange own = places_->units();
    for (Unit unit = own.first; unit < own.end(); ++unit) {
      const Place place = places_->of(unit);
      const Traces traces = history_.at_epoch_start(place);
      std::memcpy(&state.trace[kTraceCount * unit], &traces, sizeof traces);
      history_.for_each_spike(place, 0, [&](int tick, Traces) { state.mark_fired(unit, tick); });
    }
  }

 private:
  using Traces = typename Rule::Traces;
  using Weight = decltype(std::declval<Rule>().weight({}));

  static constexpr bool kWeighted = std::is_floating_point_v<Weight>;
  static constexpr std::size_t kTraceCount = sizeof(Traces) / sizeof(float);
  static_assert(std::is_trivial_v<Traces> && sizeof(Traces) % sizeof(float) == 0,
                "Traces must be a plain struct of floats");

  void set_pruning(bool pruning) override { rule_.pruning = pruning; }

  void transmit_row(Unit source, const Traffic& traffic) {
    const PlasticRow row = rows_[source];
    const PlasticArrays arrays = stored();
    for (std::uint32_t position = row.start; position < row.start + row.count; ++position) {
      model::Synapse synapse = synapse_at(arrays, position);
      const Place target = target_of(arrays.keys[position]);
      if (plasticity_ && synapse.level > 0) {
        const Replayed replayed =
            replay(rule_, history_, synapse, source_of(source, row), target, traffic.tick, true);
        keep(replayed, source, arrays, position, tally_);
        synapse = replayed.at_spike;
      }
      if (synapse.level > 0) deliver(rule_.weight(synapse), target, traffic);
    }
  }

  void deliver(Weight weight, Place target, const Traffic& traffic) const {
    if constexpr (kWeighted) {
      traffic.weighted[target] += static_cast<float>(weight);
    } else {
      traffic.counts[target] += static_cast<Count>(weight);
    }
  }

  void catch_up(Unit source, PlasticRow row, PlasticArrays arrays, int tick,
                Tally& tally) override {
    for (std::uint32_t position = row.start; position < row.start + row.count; ++position) {
      const model::Synapse synapse = synapse_at(arrays, position);
      if (synapse.level == 0) continue;
      const Place target = target_of(arrays.keys[position]);
      const Replayed replayed =
          replay(rule_, history_, synapse, source_of(source, row), target, tick, false);
      keep(replayed, source, arrays, position, tally);
    }
  }

  void catch_up_all(int tick) override {
    for (const Unit source : occupied_) catch_up(source, rows_[source], stored(), tick, tally_);
  }

  Dated<Traces> source_of(Unit source, const PlasticRow& row) const {
    return {source_traces_[source], row.tick};
  }

  void note_source_spike(Unit source, int tick) {
    PlasticRow& row = rows_[source];
    source_traces_[source] = rule_.after_spike(traces_at(rule_, source_of(source, row), tick));
    row.tick = tick + 1;
  }

  void restart_history(int tick) override {
    for (Unit source = 0; source < rows_.size(); ++source) {
      source_traces_[source] = traces_at(rule_, source_of(source, rows_[source]), tick);
      rows_[source].tick = 0;
    }
    for (Place place = 0; place < places_->size(); ++place) {
      history_.restart(place, traces_at(rule_, history_.latest(place), tick));
    }
  }

  void restore_history(const NetworkState& state) override {
    require(state.trace.size() == kTraceCount * rows_.size(), "the traces are another rule's");
    for (Unit unit = 0; unit < rows_.size(); ++unit) {
      const bool own = places_->units().contains(unit);
      std::memcpy(&source_traces_[unit], &state.trace[kTraceCount * unit], sizeof(Traces));
      rows_[unit].tick = 0;
      if (own) history_.restart(places_->of(unit), source_traces_[unit]);
      state.for_each_spike(unit, [&](int tick) {
        note_source_spike(unit, tick);
        if (own) history_.push(rule_, places_->of(unit), tick);
      });
    }
  }

  Rule rule_;
  TraceHistory<Rule> history_;
  std::vector<Traces> source_traces_;  // At the tick of each source's row.
};

template <model::Rule Rule>
StoreKind generic_store(const Rule& rule, bool log_prunings) {
  return {[=](const Site& site) {
    return std::make_unique<GenericSynapses<Rule>>(site, rule, log_prunings);
  }};
}

}  // namespace stdpnet

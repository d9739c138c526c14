#pragma once

#include <type_traits>

#include "engine/kernels.hpp"
#include "engine/synapses/plastic.hpp"
#include "engine/synapses/trace_history.hpp"

namespace stdpnet {

// The generic path, which runs any rule: a row catches up by replaying each of its synapses.
template <model::Rule Rule>
class GenericSynapses final : public PlasticSynapses<model::SourceTrace<Rule>> {
  using Base = PlasticSynapses<model::SourceTrace<Rule>>;

 public:
  GenericSynapses(const Site& site, const Rule& rule)
      : Base(site, rule.source, Base::first_values_of(rule)),
        rule_(rule),
        history_(rule.target, places_->size()) {}

  std::unique_ptr<Store> copy() const override { return std::make_unique<GenericSynapses>(*this); }

  void retune(const Rule& rule) {
    this->retune_sources(rule.source, Base::first_values_of(rule));
    rule_ = rule;
    history_.set_trace(rule.target);
  }

  bool gives_weighted_input() const override { return kWeighted; }

  void set_conditions(const Conditions& conditions) override {
    Base::set_conditions(conditions);
    rule_.pruning = conditions.pruning;
  }

  void transmit(const Traffic& traffic) override {
    for (const Place place : traffic.own) history_.mark_firing(place);
    for (std::size_t index = 0; index < firing_.size; ++index) {
      transmit_row(firing_.sources[index], firing_.rows[index], traffic);
    }
    for (const Place place : traffic.own) history_.push(place, traffic.tick);
  }

 private:
  using Base::firing_, Base::places_, Base::source_of, Base::synapse_at, Base::target_of;
  using typename Base::Row;
  using Weight = decltype(std::declval<Rule>().weight({}));

  static constexpr bool kWeighted = std::is_floating_point_v<Weight>;

  void transmit_row(Unit source, const Row& row, const Traffic& traffic) {
    const PlasticArrays arrays = this->stored();
    for (std::uint32_t position = row.start; position < row.start + row.count; ++position) {
      model::Synapse synapse = synapse_at(arrays, position);
      const Place target = target_of(arrays.keys[position]);
      if (this->plasticity_ && synapse.level > 0) {
        const Replayed replayed =
            replay(rule_, history_, synapse, source_of(row), target, traffic.tick, true);
        this->keep(replayed, source, arrays, position, this->tally_);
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

  void catch_up(PlasticArrays arrays, RowList<Row> list, int tick, Tally& tally) override {
    for (std::size_t index = 0; index < list.size; ++index) {
      const Row& row = list.rows[index];
      for (std::uint32_t position = row.start; position < row.start + row.count; ++position) {
        const model::Synapse synapse = synapse_at(arrays, position);
        if (synapse.level == 0) continue;
        const Place target = target_of(arrays.keys[position]);
        const Replayed replayed =
            replay(rule_, history_, synapse, source_of(row), target, tick, false);
        this->keep(replayed, list.sources[index], arrays, position, tally);
      }
    }
  }

  void restart_targets(int tick) override {
    for (Place place = 0; place < places_->size(); ++place) {
      history_.restart(place, trace_at(rule_.target, history_.latest(place), tick));
    }
  }

  // A unit's saved trace is that at the epoch's start.
  void save_target(Unit unit, NetworkState& state, RuleMemory& memory) const override {
    const Place place = places_->of(unit);
    put_trace(memory.target_traces, unit, history_.at_epoch_start(place));
    history_.for_each_spike(place, 0, [&](int tick, auto) { state.mark_fired(unit, tick); });
  }

  void restore_target(Unit unit, const NetworkState& state, const RuleMemory& memory) override {
    typename model::TargetTrace<Rule>::Value trace;
    get_trace(memory.target_traces, unit, trace);
    history_.restart(places_->of(unit), trace);
    state.for_each_spike(unit, [&](int tick) { history_.push(places_->of(unit), tick); });
  }

  Rule rule_;
  TraceHistory<model::TargetTrace<Rule>> history_;
};

template <model::Rule Rule>
StoreKind generic_store(const Rule& rule) {
  return plastic_kind<GenericSynapses<Rule>>(rule);
}

}  // namespace stdpnet

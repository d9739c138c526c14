#pragma once

#include "engine/synapses/continuous/census.hpp"
#include "engine/synapses/continuous/history.hpp"
#include "engine/synapses/continuous/kernels.hpp"
#include "engine/synapses/plastic.hpp"
#include "model/homeostasis.hpp"
#include "support/dispatch.hpp"

namespace stdpnet {

// The fast path for the rules of model/continuous.hpp. A synapse's value is its weight. Its key
// says only whether it lives, and its level is worked out from the weight whenever it is read.
template <class Rule>
class ContinuousSynapses final : public PlasticSynapses<model::SourceTrace<Rule>> {
  using Base = PlasticSynapses<model::SourceTrace<Rule>>;

 public:
  ContinuousSynapses(const Site& site, const Rule& rule, const model::WeightRange& range)
      : Base(site, rule.source, first_weights_in(range), &Synapses::weights),
        update_batch_(static_cast<const KernelFor<Rule>&>(
                          STDPNET_DISPATCH(continuous_kernels, site.instruction_set))
                          .update_batch),
        context_(context_of(rule)),
        range_(range),
        history_(rule.target, context_.source_clock, context_.target_clock,
                 places_->range_of(site.target).end) {}

  void retune(const Rule& rule, const model::WeightRange& range) {
    if (const double greatest = range.greatest; greatest < range_.greatest) {
      this->change_values(
          [=](model::Synapse synapse) { return std::clamp(synapse.value, -greatest, greatest); });
    }
    this->retune_sources(rule.source, first_weights_in(range));
    context_ = context_of(rule);
    range_ = range;
    history_.retune(rule.target, context_.source_clock, context_.target_clock);
  }

  std::unique_ptr<Store> copy() const override {
    return std::make_unique<ContinuousSynapses>(*this);
  }

  bool gives_weighted_input() const override { return true; }

  void set_conditions(const Conditions& conditions) override {
    Base::set_conditions(conditions);
    pruning_ = conditions.pruning;
  }

  void transmit(const Traffic& traffic) override {
    const std::span own(traffic.own.begin(),
                        std::ranges::lower_bound(traffic.own, history_.size()));
    for (const Place place : own) history_.begin_spike(place, traffic.tick);
    if (this->plasticity_) {
      run({stored(), traffic.tick, traffic.weighted}, firing_);
    } else {
      deliver_unchanged(traffic.weighted);
    }
    for (const Place place : own) history_.end_spike(place);
  }

  void read(Unit source, int tick, Synapses& out) override {
    const std::size_t first = out.targets.size();
    Base::read(source, tick, out);
    for (std::size_t index = first; index < out.targets.size(); ++index) {
      out.activations[index] = model::activation_of(range_.level_of(out.weights[index]));
    }
  }

  std::optional<model::Synapse> probe(Unit source, Unit target, int tick) override {
    auto synapse = Base::probe(source, target, tick);
    if (synapse) synapse->level = range_.level_of(static_cast<float>(synapse->value));
    return synapse;
  }

  void add_tally(int tick, Tally& total) override {
    WeightCensus census(range_);
    for (const Unit source : axons_.occupied()) {
      census.count(this->current(source, tick, total), axons_.whole_row(source).count);
    }
    census.add_to(total);
  }

 private:
  using Base::axons_, Base::firing_, Base::places_, Base::stored, Base::target_of;
  using typename Base::Row;

  static typename Base::FirstValues first_weights_in(const model::WeightRange& range) {
    return {0, range.regrown, range.first, range.first};
  }

  static Clock clock_of(const model::AllSpikesTrace& trace) {
    const double rate = trace.k.rate();
    require(rate <= 1 / kShortestTau && rate >= 1 / kLongestTau, "a time constant is out of range");
    Clock clock;
    for (int tick = 0; tick <= kEpoch; ++tick) {
      clock.at[tick] = static_cast<float>(std::exp(rate * (kMiddle - tick)));
      clock.inverse[tick] = static_cast<float>(std::exp(rate * (tick - kMiddle)));
    }
    return clock;
  }

  static Clock clock_of(const model::FastAndSlowTrace& trace) { return clock_of(trace.fast); }

  static ContinuousContext<Rule> context_of(const Rule& rule) {
    ContinuousContext<Rule> context{
        clock_of(rule.source), clock_of(rule.target), {}, rule, {}, true};
    if constexpr (kHasSlowTrace<model::SourceTrace<Rule>>) {
      for (int steps = 0; steps <= kEpoch; ++steps) {
        context.slow_decay[steps] = rule.source.slow.after_rest(1, steps);
      }
    }
    return context;
  }

  void run(const WeightUpdate& update, RowList<Row> list) {
    context_.targets = history_.spikes();
    context_.targets_stay_cached = history_.size() < kPlacesThatStayCached / 2;
    this->in_batches(list, [&](RowList<Row> rest) {
      return update_batch_(context_, update, rest.rows, rest.size);
    });
  }

  void deliver_unchanged(float* input) {
    const auto [keys, weights] = stored();
    for (const Row& row : std::span(firing_.rows, firing_.size)) {
      for (std::uint32_t index = row.start; index < row.start + row.count; ++index) {
        const std::uint32_t key = keys[index];
        input[target_of(key)] += zero_if(!(key & kActivationMask), weights[index]);
      }
    }
  }

  void catch_up(PlasticArrays arrays, RowList<Row> list, int tick, Tally&) override {
    run({arrays, tick, nullptr}, list);
  }

  void review(std::span<const Unit> sources, const Settling& settling) override {
    const PlasticArrays arrays = stored();
    const float least = pruning_ ? range_.pruned_below : 0;
    for (const Unit source : sources) {
      const Row& row = axons_.whole_row(source);
      const std::uint32_t* const keys = arrays.keys + row.start;
      float* const weights = arrays.values + row.start;
      if (settling.gains) scale(keys, weights, row.count, settling.gains);
      if (least == 0) continue;

      const auto falls = [=](std::size_t index) {
        return (weights[index] < least) & ((keys[index] & kActivationMask) != 0);
      };
      std::uint32_t fallen = 0;
      for (std::size_t index = 0; index < row.count; ++index) fallen += falls(index);
      for (std::uint32_t index = 0; fallen; ++index) {
        if (!falls(index)) continue;
        this->keep({.synapse{0, 0}, .at_spike{}, .last_tick = settling.tick}, source, arrays,
                   row.start + index, this->tally_);
        --fallen;
      }
    }
  }

  void scale(const std::uint32_t* keys, float* weights, std::size_t count, const float* gains) {
    const float greatest = range_.greatest;
    for (std::size_t index = 0; index < count; ++index) {
      weights[index] =
          model::scaled_weight(weights[index], gains[target_of(keys[index])], greatest);
    }
  }

  void restart_targets(int tick) override { history_.restart(tick); }

  // A unit's saved trace is that at the epoch's start.
  void save_target(Unit unit, NetworkState& state, RuleMemory& memory) const override {
    const Place place = places_->of(unit);
    const bool is_target = place < history_.size();
    put_trace(memory.target_traces, unit, is_target ? history_.at_epoch_start(place) : Value{});
    if (is_target) history_.for_each_spike(place, [&](int tick) { state.mark_fired(unit, tick); });
  }

  void restore_target(Unit unit, const NetworkState& state, const RuleMemory& memory) override {
    const Place place = places_->of(unit);
    Value trace{};
    get_trace(memory.target_traces, unit, trace);
    if (place >= history_.size()) return;
    history_.restart(place, trace);
    state.for_each_spike(unit, [&](int tick) {
      history_.begin_spike(place, tick);
      history_.end_spike(place);
    });
  }

  using Value = typename model::TargetTrace<Rule>::Value;

  WeightKernel<Rule> update_batch_;
  ContinuousContext<Rule> context_;
  model::WeightRange range_;
  bool pruning_ = true;
  TargetHistory<model::TargetTrace<Rule>> history_;
};

template <class Rule>
StoreKind continuous_store(const Rule& rule, const model::WeightRange& range) {
  require(range.greatest > 0 && range.counted_up_to > 0, "the greatest weight must be positive");
  return plastic_kind<ContinuousSynapses<Rule>>(rule, range);
}

}  // namespace stdpnet

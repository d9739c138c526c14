#pragma once

#include <array>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "engine/synapses/axons.hpp"
#include "engine/synapses/replay.hpp"
#include "model/regrowth.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// What all plastic stores share: the rows, with no reverse index, and the count of their levels.
// A row stands still until it sees its source fire or the epoch ends, and then catches up on its
// targets' spikes. How it does so is left to a subclass. Reads catch up a copy, so they cannot
// change how the run rounds.
template <model::Trace SourceTrace>
class PlasticSynapses : public Store {
 public:
  void add(const Synapses& synapses) final {
    require_room_for(synapses.targets.size());
    const auto is_living = [](std::uint8_t A) { return (A == 1) | (A == 2) | (A == 4); };
    require(std::ranges::all_of(synapses.activations, is_living),
            "a plastic synapse needs an activation of 1, 2 or 4");
    const UnitRange units = places_->units();
    for (std::size_t row = 0; row < synapses.size(); ++row) {
      const auto own = synapses.within(row, units.first, units.end());
      add_row(synapses, own.data() - synapses.targets.data(), own.size());
    }
  }

  std::size_t sources() const final { return axons_.size(); }

  void remove(const Rows& rows) final {
    for (const Unit source : axons_.occupied()) {
      lose(source, 0, [&](Place target) {
        return std::ranges::binary_search(rows[source], places_->unit_at(target));
      });
    }
  }

  void lose_sources(std::span<const Unit> sources, int tick) final {
    for (const Unit source : sources) lose(source, tick, [](Place) { return true; });
  }

  void lose_targets(std::span<const std::uint8_t> marks, int tick) final {
    for (const Unit source : axons_.occupied()) {
      lose(source, tick, [marks](Place target) { return marks[target]; });
    }
  }

  bool holds(Unit source, Place target) const final {
    std::uint32_t found = 0;
    for (const std::uint32_t key : keys_of(source)) found |= target_of(key) == target ? key : 0;
    return found & kActivationMask;
  }

  std::uint32_t stored_count(Unit source) const final { return axons_.whole_row(source).count; }

  void compact() final {
    if (tally_.levels[0]) drop_pruned();
  }

  void grow(std::span<const Birth> births) final {
    require_room_for(births.size());
    std::vector<std::uint32_t> positions;  // Before any has moved.
    const auto locate = [&](const Birth& birth, std::uint32_t start, std::uint32_t count) {
      const std::uint32_t key = key_of(places_->of(birth.target), 0);
      const auto is_before = [key](std::uint32_t other) { return other < key; };
      positions.push_back(start + std::count_if(&keys_[start], &keys_[start + count], is_before));
    };
    axons_.extend(births, delays_.least, locate);

    std::size_t end = keys_.size();
    keys_.resize(end + births.size());
    values_.resize(keys_.size());
    for (std::size_t index = births.size(); index-- > 0; end = positions[index]) {
      const std::size_t position = positions[index];
      std::copy_backward(&keys_[position], &keys_[end], &keys_[end + index + 1]);
      std::copy_backward(&values_[position], &values_[end], &values_[end + index + 1]);
      keys_[position + index] = key_of(places_->of(births[index].target), model::kRegrownLevel);
      values_[position + index] = first_values_[model::kRegrownLevel];
    }
    tally_.levels[model::kRegrownLevel] += std::ssize(births);
  }

  void read(Unit source, int tick, Synapses& out) override {
    Tally ignored;
    const PlasticArrays arrays = current(source, tick, ignored);
    const std::uint32_t origin = axons_.whole_row(source).start;
    axons_.for_each_branch(source, tick_, [&](const Row& row, int lag) {
      const std::uint32_t* const keys = arrays.keys + (row.start - origin);
      const float* const values = arrays.values + (row.start - origin);
      for (std::uint32_t index = 0; index < row.count; ++index) {
        if (level_in(keys[index]) == 0) continue;
        out.targets.push_back(unit_of(keys[index]));
        out.activations.push_back(keys[index] & kActivationMask);
        (out.*value_column_).push_back(values[index]);
      }
      if (delays_.vary()) out.delays.resize(out.targets.size(), delays_.least + lag);
    });
  }

  void prepare(const SpikeList& arrived, int tick) final {
    firing_ = axons_.take_step(arrived, tick, stored());
    tick_ = tick + 1;
  }

  bool learns() const final { return true; }

  void set_conditions(const Conditions& conditions) override {
    plasticity_ = conditions.plasticity;
  }

  void settle(const Settling& settling) final {
    if (plasticity_) catch_up_all(settling);
    axons_.restart(settling.tick);
    restart_targets(settling.tick);
    epoch_start_ += std::exchange(tick_, 0);
    if (64 * tally_.levels[0] > std::ssize(keys_)) drop_pruned();  // Until then they are inert.
  }

  std::optional<model::Synapse> probe(Unit source, Unit target, int tick) override {
    std::optional<model::Synapse> probed;
    axons_.for_each_branch(source, tick_, [&](Row row, int) {
      const std::span keys(&keys_[row.start], row.count);
      const auto found = std::ranges::lower_bound(
          keys, target, {}, [this](std::uint32_t key) { return unit_of(key); });
      if (found == keys.end() || unit_of(*found) != target) return;
      copied_keys_[0] = *found;
      copied_values_[0] = values_[row.start + (found - keys.begin())];
      if (plasticity_ && tick > row.tick) {
        behind_rows_[0] = {.start = 0, .count = 1, .tick = row.tick, .trace = row.trace};
        behind_sources_[0] = source;
        Tally ignored;
        catch_up(copied(), behind(1), tick, ignored);
      }
      if (level_in(copied_keys_[0]) > 0) probed = synapse_at(copied(), 0);
    });
    return probed;
  }

  void add_tally(int tick, Tally& total) override {
    for (int level = 0; level <= model::kTopLevel; ++level) {
      total.levels[level] += tally_.levels[level];
    }
    total.prunings.insert(total.prunings.end(), tally_.prunings.begin(), tally_.prunings.end());
    if (tick == 0) return;
    for (const Unit source : axons_.occupied()) current(source, tick, total);
  }

  std::int64_t living_as_stored() const final { return std::ssize(keys_) - tally_.levels[0]; }

  void log_prunings(bool logs) final { log_prunings_ = logs; }

  void take_prunings(std::vector<SynapseEvent>& out) final {
    out.insert(out.end(), tally_.prunings.begin(), tally_.prunings.end());
    tally_.prunings = std::vector<SynapseEvent>();
  }

  void save(NetworkState& state, RuleMemory& memory) const final {
    if (places_->units().first == 0) axons_.save(memory);  // Every block knows the same of them.
    const UnitRange own = places_->units();
    for (Unit unit = own.first; unit < own.end(); ++unit) save_target(unit, state, memory);
  }

  void restore(const NetworkState& state, const RuleMemory& memory,
               const InFlight& in_flight) final {
    epoch_start_ = state.epoch_start;
    tick_ = static_cast<int>(state.step - state.epoch_start);
    axons_.restore(memory, in_flight, tick_);
    const UnitRange own = places_->units();
    for (Unit unit = own.first; unit < own.end(); ++unit) restore_target(unit, state, memory);
  }

 protected:
  using Row = typename Axons<SourceTrace>::Row;
  using Column = std::vector<float> Synapses::*;

  using FirstValues = std::array<float, model::kTopLevel + 1>;  // By level.

  template <model::Rule Rule>
  static FirstValues first_values_of(const Rule& rule) {
    FirstValues values{};
    for (int level = 1; level <= model::kTopLevel; ++level) {
      values[level] = static_cast<float>(rule.first_value(level));
    }
    return values;
  }

  // The values come and go in `value_column`.
  PlasticSynapses(const Site& site, const SourceTrace& trace, const FirstValues& first_values,
                  Column value_column = &Synapses::values)
      : places_(site.places),
        axons_(trace, site.delays.spread()),
        delays_(site.delays),
        first_values_(first_values),
        value_column_(value_column),
        copied_keys_(places_->size()),
        copied_values_(places_->size()),
        behind_rows_(kAtOnce + places_->size() + kRowsAhead),
        behind_sources_(kAtOnce + places_->size()) {
    static_assert(kMostPlaces <= Place{1} << (32 - kActivationBits));
  }

  void retune_sources(const SourceTrace& trace, const FirstValues& first_values) {
    axons_.set_trace(trace);
    first_values_ = first_values;
  }

  // Replaces each value by change(synapse).
  template <class Change>
  void change_values(Change change) {
    for (std::uint32_t position = 0; position < keys_.size(); ++position) {
      values_[position] = static_cast<float>(change(synapse_at(stored(), position)));
    }
  }

  // Brings rows of `arrays` up to `tick`, at which their sources do not fire. They lie end to end.
  virtual void catch_up(PlasticArrays arrays, RowList<Row> list, int tick, Tally& tally) = 0;

  // What a rule does to a source's stored synapses once they have caught up at the end of an epoch.
  virtual void review(std::span<const Unit> /*sources*/, const Settling&) {}

  // Makes `tick` the new tick 0 of the targets' traces, and forgets their spikes.
  virtual void restart_targets(int tick) = 0;
  virtual void save_target(Unit unit, NetworkState& state, RuleMemory& memory) const = 0;
  virtual void restore_target(Unit unit, const NetworkState& state, const RuleMemory& memory) = 0;

  static Place target_of(std::uint32_t key) { return key >> kActivationBits; }
  static int level_in(std::uint32_t key) { return model::level_of(key & kActivationMask); }
  static std::uint32_t key_of(Place target, int level) {
    return target << kActivationBits | model::activation_of(level);
  }

  static model::Synapse synapse_at(PlasticArrays arrays, std::uint32_t position) {
    return {arrays.values[position], level_in(arrays.keys[position])};
  }

  static Dated<typename SourceTrace::Value> source_of(const Row& row) {
    return {row.trace, row.tick};
  }

  static void set_level(std::uint32_t& key, int level, Tally& tally) {
    --tally.levels[level_in(key)];
    ++tally.levels[level];
    key = key_of(target_of(key), level);
  }

  // Calls take(list), which returns how many rows it took, until all are taken. No row that it is
  // offered first is longer than a batch.
  template <class Take>
  static void in_batches(RowList<Row> list, Take take) {
    for (std::size_t done = 0; done < list.size;) {
      Row& row = list.rows[done];
      if (row.count <= kBatch) {
        done += take(RowList<Row>{&row, list.sources + done, list.size - done});
      } else {
        const std::uint32_t rest = std::exchange(row.count, kBatch) - kBatch;
        take(RowList<Row>{&row, list.sources + done, 1});
        row.start += kBatch;
        row.count = rest;
      }
    }
  }

  Unit unit_of(std::uint32_t key) const { return places_->unit_at(target_of(key)); }

  PlasticArrays stored() { return {keys_.data(), values_.data()}; }

  // Writes back a replayed synapse, and accounts for its level.
  void keep(const Replayed& replayed, Unit source, PlasticArrays arrays, std::uint32_t position,
            Tally& tally) const {
    const auto [value, level] = replayed.synapse;
    arrays.values[position] = static_cast<float>(value);
    set_level(arrays.keys[position], level, tally);
    if (level == 0 && log_prunings_) {
      const Step step = epoch_start_ + replayed.last_tick;
      tally.prunings.push_back({step, source, unit_of(arrays.keys[position])});
    }
  }

  // A source's whole row at `tick`, or as stored if that is 0. It is valid until the next call.
  PlasticArrays current(Unit source, int tick, Tally& changes) {
    const Row& whole = axons_.whole_row(source);
    if (!plasticity_ || !tick || !whole.count) return {&keys_[whole.start], &values_[whole.start]};
    std::copy_n(&keys_[whole.start], whole.count, copied_keys_.data());
    std::copy_n(&values_[whole.start], whole.count, copied_values_.data());
    catch_up(copied(), behind(list_behind(source, whole.start, tick, 0)), tick, changes);
    return copied();
  }

  std::shared_ptr<const Places> places_;
  Axons<SourceTrace> axons_;
  bool plasticity_ = true;
  RowList<Row> firing_{};  // From `prepare` to `transmit`.
  Tally tally_;

 private:
  // About this many synapses catch up at a time, so that they are still cached when reviewed.
  static constexpr std::uint32_t kAtOnce = 16 * kBatch;

  PlasticArrays copied() { return {copied_keys_.data(), copied_values_.data()}; }

  std::span<const std::uint32_t> keys_of(Unit source) const {
    const Row& row = axons_.whole_row(source);
    return {&keys_[row.start], row.count};
  }

  void require_room_for(std::size_t synapses) const {
    require(keys_.size() + synapses < std::numeric_limits<std::uint32_t>::max(),
            "too many plastic synapses");
  }

  // Takes out the source's synapses onto the places for which is_lost(place) holds.
  template <class IsLost>
  void lose(Unit source, int tick, IsLost is_lost) {
    bool loses_any = false;
    for (const std::uint32_t key : keys_of(source)) loses_any |= is_lost(target_of(key));
    if (!loses_any) return;

    if (log_prunings_) {  // Some may have been pruned since the row last caught up.
      Tally missed;
      current(source, tick, missed);
      for (const SynapseEvent& pruning : missed.prunings) {
        if (is_lost(places_->of(pruning.target))) tally_.prunings.push_back(pruning);
      }
    }
    const Row& row = axons_.whole_row(source);
    for (std::uint32_t& key : std::span(&keys_[row.start], row.count)) {
      if (is_lost(target_of(key))) set_level(key, 0, tally_);
    }
  }

  void add_row(const Synapses& synapses, std::size_t first, std::size_t count) {
    const std::vector<float>& values = synapses.*value_column_;
    const auto add_synapse = [&](std::size_t index) {
      const int level = synapses.activations.empty() ? model::kFirstLevel
                                                     : model::level_of(synapses.activations[index]);
      keys_.push_back(key_of(places_->of(synapses.targets[index]), level));
      values_.push_back(values.empty() ? first_values_[level] : values[index]);
      ++tally_.levels[level];
    };
    if (!delays_.vary()) {
      for (std::size_t index = first; index < first + count; ++index) add_synapse(index);
      return axons_.add_source(std::array{static_cast<std::uint32_t>(count)});
    }

    std::array<std::uint32_t, model::kLongestDelay> by_lag{}, next{};
    for (std::size_t index = first; index < first + count; ++index) {
      ++by_lag[delays_.lag_in(synapses, index)];
    }
    std::exclusive_scan(by_lag.begin(), by_lag.end(), next.begin(), 0u);
    std::uint32_t* const in_order = copied_keys_.data();
    for (std::uint32_t index = 0; index < count; ++index) {
      in_order[next[delays_.lag_in(synapses, first + index)]++] = index;
    }
    for (const std::uint32_t index : std::span(in_order, count)) add_synapse(first + index);
    axons_.add_source(by_lag);
  }

  // Lists the source's branches from `listed` on, with their starts counted from `origin`. Returns
  // the list's new length.
  std::size_t list_behind(Unit source, std::uint32_t origin, int tick, std::size_t listed) {
    Row* const rows = behind_rows_.data();
    Unit* const sources = behind_sources_.data();
    axons_.for_each_branch(source, tick, [&](const Row& row, int) {
      rows[listed] = row;
      rows[listed].start -= origin;
      sources[listed++] = source;
    });
    return listed;
  }

  RowList<Row> behind(std::size_t listed) {
    return {behind_rows_.data(), behind_sources_.data(), listed};
  }

  void catch_up_all(const Settling& settling) {
    const std::vector<Unit>& occupied = axons_.occupied();
    for (auto first = occupied.begin(), last = first; first < occupied.end(); first = last) {
      std::size_t listed = 0;
      for (std::uint32_t synapses = 0; last < occupied.end() && synapses < kAtOnce; ++last) {
        listed = list_behind(*last, 0, settling.tick, listed);
        synapses += axons_.whole_row(*last).count;
      }
      catch_up(stored(), behind(listed), settling.tick, tally_);
      if (settling.on_schedule) review({first, last}, settling);
    }
  }

  void drop_pruned() {
    std::uint32_t* const keys = keys_.data();
    float* const values = values_.data();
    std::uint32_t total = 0;
    axons_.compact([&](std::uint32_t start, std::uint32_t count) {
      std::uint32_t kept = total;
      for (std::uint32_t index = start; index < start + count; ++index) {
        const std::uint32_t key = keys[index];
        keys[kept] = key;
        values[kept] = values[index];
        kept += (key & kActivationMask) != 0;
      }
      return kept - std::exchange(total, kept);
    });
    keys_.resize(total);
    values_.resize(total);
    tally_.levels[0] = 0;
  }

  Delays delays_;
  FirstValues first_values_;
  Column value_column_;
  bool log_prunings_ = false;
  Step epoch_start_ = 0;
  int tick_ = 0;  // Of the next step.

  Buffer<std::uint32_t> keys_;
  Buffer<float> values_;
  Buffer<std::uint32_t> copied_keys_;
  Buffer<float> copied_values_;
  Buffer<Row> behind_rows_;
  Buffer<Unit> behind_sources_;
};

// The kind of a plastic store that is made from a site and these, and retuned with these alone.
template <class Plastic, class... Parameters>
StoreKind plastic_kind(const Parameters&... parameters) {
  const auto retune = [=](Store& store) {
    auto* const plastic = dynamic_cast<Plastic*>(&store);
    require(plastic != nullptr, "a group cannot change to another rule");
    plastic->retune(parameters...);
  };
  return {[=](const Site& site) { return std::make_unique<Plastic>(site, parameters...); }, retune};
}

}  // namespace stdpnet

#pragma once

#include <span>
#include <vector>

#include "engine/synapses/plastic_layout.hpp"
#include "engine/synapses/replay.hpp"
#include "engine/synapses/store.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// What all plastic stores share: the rows, with no reverse index, and the count of their levels.
// A row stands still until its source fires or the epoch ends, and then catches up on its targets'
// spikes. How it does so is left to a subclass. Reads catch up a copy, so they cannot change how
// the run rounds.
class PlasticSynapses : public Store {
 public:
  void add(const Synapses& synapses) final;
  std::size_t sources() const final { return rows_.size(); }
  void remove(const Rows& rows) final;
  void read(Unit source, int tick, Synapses& out) final;

  bool learns() const final { return true; }
  void set_conditions(const Conditions& conditions) final;
  void settle(int tick) final;
  std::optional<model::Synapse> probe(Unit source, Unit target, int tick) final;
  void add_tally(int tick, Tally& total) final;
  void take_prunings(std::vector<Pruning>& out) final;
  void restore(const NetworkState& state) final;

 protected:
  PlasticSynapses(const Site& site, model::Synapse new_synapse, bool log_prunings);

  virtual void set_pruning(bool pruning) = 0;

  // Brings a row of `arrays` up to `tick`, at which its source does not fire.
  virtual void catch_up(Unit source, PlasticRow row, PlasticArrays arrays, int tick,
                        Tally& tally) = 0;
  virtual void catch_up_all(int tick) = 0;

  // Makes `tick` the new tick 0 of all traces, and forgets the spikes before it.
  virtual void restart_history(int tick) = 0;
  // Also sets the rows' ticks.
  virtual void restore_history(const NetworkState& state) = 0;

  static Place target_of(std::uint32_t key) { return key >> kActivationBits; }
  static int level_in(std::uint32_t key) { return model::level_of(key & kActivationMask); }
  static std::uint32_t key_of(Place target, int level) {
    return target << kActivationBits | model::activation_of(level);
  }

  static model::Synapse synapse_at(PlasticArrays arrays, std::uint32_t position) {
    return {arrays.values[position], level_in(arrays.keys[position])};
  }

  Unit unit_of(std::uint32_t key) const { return places_->unit_at(target_of(key)); }

  PlasticArrays stored() { return {keys_.data(), values_.data()}; }

  // Writes back a replayed synapse, and accounts for its level.
  void keep(const Replayed& replayed, Unit source, PlasticArrays arrays, std::uint32_t position,
            Tally& tally) const {
    const auto [value, level] = replayed.synapse;
    const std::uint32_t key = arrays.keys[position];
    arrays.keys[position] = key_of(target_of(key), level);
    arrays.values[position] = static_cast<float>(value);
    --tally.levels[level_in(key)];
    ++tally.levels[level];
    if (level == 0 && log_prunings_) {
      const Step step = epoch_start_ + replayed.last_tick;
      tally.prunings.push_back({step, source, unit_of(key)});
    }
  }

  std::shared_ptr<const Places> places_;
  bool plasticity_ = true;
  std::vector<PlasticRow> rows_;
  std::vector<Unit> occupied_;  // The sources whose rows are not empty.
  Tally tally_;

 private:
  PlasticArrays current(Unit source, PlasticRow row, int tick, Tally& changes);
  void drop_pruned();

  model::Synapse new_synapse_;
  bool log_prunings_;
  Step epoch_start_ = 0;
  Buffer<std::uint32_t> keys_;
  Buffer<float> values_;
  Buffer<std::uint32_t> copied_keys_;
  Buffer<float> copied_values_;
};

}  // namespace stdpnet

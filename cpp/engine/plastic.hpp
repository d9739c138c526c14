#pragma once

#include <span>
#include <vector>

#include "engine/rule.hpp"
#include "engine/state.hpp"

namespace stdpnet {

// The plastic synapses onto one block of units, in rows by source: 8 bytes each, with no reverse
// index. A row stands still until its source fires or the epoch ends, and then catches up on its
// targets' spikes. Reads catch up a copy, so they cannot change how the run rounds.
class PlasticSynapses {
 public:
  PlasticSynapses(const Parameters& parameters, const Kernels& kernels, Unit first, Unit count);

  // Appends the rows of the next sources, keeping the synapses onto this block.
  void add(const PlasticRows& rows);
  std::size_t sources() const { return rows_.size(); }

  // Takes out those of the listed synapses that it holds. `rows` has a row for every unit.
  void remove(const Rows& rows);

  void set_conditions(const Conditions& conditions) { rule_.set_conditions(conditions); }
  void log_prunings() { logging_ = true; }

  // One step, in two parts so that other work can hide the rows' cache misses. The first takes all
  // of the step's spikes, and the second those of this block's own units.
  void prepare(std::span<const Unit> spikes);
  void transmit(std::span<const Unit> own, int tick, std::uint32_t* input);

  // Brings every row up to `tick`, and starts an epoch there.
  void settle(int tick);

  // Appends the living synapses of one source as they stand at `tick`, or as stored if it is 0.
  void read(Unit source, int tick, PlasticRows& out);
  Synapse read_one(Unit source, Unit target, int tick);
  // Adds the level counts at `tick`, and the prunings that rows have yet to catch up on.
  void add_current_tally(int tick, Tally& total);

  // Moves out the log of pruned synapses.
  void take_prunings(std::vector<Pruning>& out);

  void save(NetworkState& state) const;
  void restore(const NetworkState& state);

 private:
  struct Synapses {
    std::span<const std::uint32_t> keys;
    const float* values;
  };

  void update(std::span<const Unit> sources, int tick, std::uint32_t* input);
  void run_update(const RowUpdate& update, std::span<const Unit> sources, Tally& tally);
  Synapses current(Row row, int tick, Tally& changes);
  void drop_pruned();

  const Kernels& kernels_;
  Unit first_;
  Unit count_;
  SpikeHistory history_;
  Rule rule_;
  bool logging_ = false;
  Step epoch_start_ = 0;

  std::vector<Row> rows_;
  std::vector<Unit> occupied_;  // The sources whose rows are not empty.
  Buffer<std::uint32_t> keys_;
  Buffer<float> values_;
  Tally tally_;

  Buffer<Unit> busy_sources_;
  std::size_t busy_ = 0;
  Buffer<Unsettled> unsettled_;
  Buffer<std::uint32_t> staging_;
  Staged staged_;
  Buffer<std::uint32_t> copied_keys_;
  Buffer<float> copied_values_;
};

}  // namespace stdpnet

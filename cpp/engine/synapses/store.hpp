#pragma once

#include <memory>
#include <optional>
#include <span>

#include "engine/projection.hpp"
#include "engine/state.hpp"
#include "model/rule.hpp"

namespace stdpnet {

// One step, as a store sees it.
struct Traffic {
  int tick;
  std::span<const Unit> arrived;  // The spikes of the projection's sources, in rising order.
  std::span<const Place> own;     // The spikes of the block's own units, in rising order.
  Count* counts;                  // The two channels of Input, for the sources' type.
  float* weighted;
};

// One projection's synapses onto one block of units, in rows by source.
class Store {
 public:
  virtual ~Store() = default;
  virtual std::unique_ptr<Store> copy() const = 0;

  // Appends the rows of the next sources, keeping the synapses onto this block.
  virtual void add(const Synapses& synapses) = 0;
  virtual std::size_t sources() const = 0;

  // Takes out those of the listed synapses that it holds. There is a row for every unit.
  virtual void remove(const Rows&) { require(false, "only plastic synapses can be removed"); }

  // Appends the living synapses of one source as they stand at `tick`, or as stored if it is 0.
  virtual void read(Unit source, int tick, Synapses& out) = 0;

  virtual bool gives_weighted_input() const { return false; }

  // A step has two parts. Every store prepares before any transmits, so that one's cache misses
  // are hidden by another's work. The spikes come from Arrivals, with its spare units after them.
  virtual void prepare(std::span<const Unit> /*arrived*/, int /*tick*/) {}
  virtual void transmit(const Traffic& traffic) = 0;

  // The rest concerns only stores that learn.
  virtual bool learns() const { return false; }
  virtual void set_conditions(const Conditions&) {}

  // Brings every synapse up to `tick`, and starts an epoch there.
  virtual void settle(int /*tick*/) {}

  // Nothing, unless it holds that synapse and the synapse is living.
  virtual std::optional<model::Synapse> probe(Unit /*source*/, Unit /*target*/, int /*tick*/) {
    return std::nullopt;
  }

  // Adds the level counts at `tick`, and the prunings that rows have yet to catch up on.
  virtual void add_tally(int /*tick*/, Tally& /*total*/) {}

  // Moves out the log of pruned synapses.
  virtual void take_prunings(std::vector<Pruning>& /*out*/) {}

  // What it knows of the units' recent spikes. The synapses themselves go through `read` and `add`.
  virtual void save(NetworkState&) const {}
  virtual void restore(const NetworkState&) {}
};

}  // namespace stdpnet

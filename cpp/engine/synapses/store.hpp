#pragma once

#include <memory>
#include <optional>
#include <span>

#include "engine/projection.hpp"
#include "engine/spikes.hpp"
#include "engine/state.hpp"
#include "model/rule.hpp"

namespace stdpnet {

// One step, as a store sees it. A spike *arrives* when the synapses with the projection's least
// delay see it. A synapse's *lag* is how many steps later it does so.
struct Traffic {
  int tick;
  const SpikeList& arrived;
  std::span<const Place> own;  // The spikes of the block's own units, in rising order.
  Count* counts;               // The two channels of Input, for the sources' type.
  float* weighted;
};

// The spikes that have arrived but that some lag has yet to see, by step, the latest first.
using InFlight = std::vector<const SpikeList*>;

// How an epoch ends.
struct Settling {
  int tick;
  bool on_schedule;    // At a multiple of kEpoch, and not early for a change of conditions.
  const float* gains;  // By place, if synaptic scaling is due.
};

struct Birth {
  Unit source;
  Unit target;
  std::uint8_t delay;
};

// One projection's synapses onto one block of units, in rows by source.
class Store {
 public:
  virtual ~Store() = default;
  virtual std::unique_ptr<Store> copy() const = 0;

  // Appends the rows of the next sources, keeping the synapses onto this block.
  virtual void add(const Synapses& synapses) = 0;
  virtual std::size_t sources() const = 0;

  // Takes out all synapses of these sources. A spike that a synapse has yet to see is lost, but
  // only `recall` makes a store that does not learn forget it.
  virtual void lose_sources(std::span<const Unit> sources, int tick) = 0;

  // Only regrowth asks, and only of stores that can join two excitatory units.
  virtual bool holds(Unit /*source*/, Place /*target*/) const { return false; }

  // Appends the living synapses of one source as they stand at `tick`, or as stored if it is 0.
  // Where their delays differ, it appends those too, and the targets may be out of order.
  virtual void read(Unit source, int tick, Synapses& out) = 0;

  virtual bool gives_weighted_input() const { return false; }

  // A step has two parts. Every store prepares before any transmits, so that one's cache misses
  // are hidden by another's work.
  virtual void prepare(const SpikeList& /*arrived*/, int /*tick*/) {}
  virtual void transmit(const Traffic& traffic) = 0;

  // For a store that does not learn, and has been filled, restored or changed during a run.
  virtual void recall(const InFlight&) {}

  // The rest concerns only stores that learn.
  virtual bool learns() const { return false; }
  virtual void set_conditions(const Conditions&) {}

  // Brings every synapse up to the tick, and starts an epoch there.
  virtual void settle(const Settling&) {}

  // Takes out those of the listed synapses that it holds. There is a row for every source.
  virtual void remove(const Rows&) {}
  virtual void lose_targets(std::span<const std::uint8_t> /*marks_by_place*/, int /*tick*/) {}

  // Drops the pruned synapses, which `stored_count` includes and `grow` cannot have.
  virtual void compact() {}
  virtual std::uint32_t stored_count(Unit /*source*/) const { return 0; }

  // As an epoch starts. They are sorted by source, then by delay, and then by target.
  virtual void grow(std::span<const Birth>) {}

  // Nothing, unless it holds that synapse and the synapse is living.
  virtual std::optional<model::Synapse> probe(Unit /*source*/, Unit /*target*/, int /*tick*/) {
    return std::nullopt;
  }

  // Counts the synapses at `tick`, and adds the prunings up to it that have yet to be taken.
  virtual void add_tally(int /*tick*/, Tally& /*total*/) {}
  virtual std::int64_t living_as_stored() const { return 0; }

  virtual void log_prunings(bool) {}
  virtual void take_prunings(std::vector<SynapseEvent>& /*out*/) {}

  // What it knows of the units' recent spikes. The synapses themselves go through `read` and `add`.
  virtual void save(NetworkState&, RuleMemory&) const {}
  virtual void restore(const NetworkState&, const RuleMemory&, const InFlight&) {}
};

}  // namespace stdpnet

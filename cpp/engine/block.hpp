#pragma once

#include "engine/mailbox.hpp"
#include "engine/network.hpp"
#include "engine/spikes.hpp"
#include "engine/synapses/store.hpp"
#include "engine/units.hpp"

namespace stdpnet {

// Some consecutive units, and every synapse onto them.
struct Network::Block {
  // What the block knows of one origin's units.
  struct alignas(128) Heard {
    bool is_dead(Unit unit) const { return !dead.empty() && dead[unit]; }

    SpikeLog log;
    std::vector<std::uint8_t> dead;  // Empty while all live.
    std::vector<Unit> dying;         // As the present step ends.
  };

  Block(const UnitModel& unit_model, const Kernels& kernels, UnitRange own,
        std::span<const std::uint8_t> inhibitory)
      : range(own),
        places(std::make_shared<Places>(range, inhibitory)),
        units(unit_model, kernels, places),
        mailbox(range.count) {}

  Block(const Block& other)
      : range(other.range),
        places(other.places),
        units(other.units),
        mailbox(other.mailbox),
        heard(other.heard),
        fired(other.fired),
        unit_probes(other.unit_probes),
        synapse_probes(other.synapse_probes) {
    for (const auto& store : other.stores) stores.push_back(store->copy());
  }

  // The spikes that arrive at a projection in this step.
  const SpikeList& arrived(const Projection& projection, Step step) {
    const Step fired_at = step - (projection.delays.least - model::kDelay);
    return heard[projection.origin].log.at(fired_at, projection.source);
  }

  // Just before this step.
  InFlight in_flight(const Projection& projection, Step step) {
    InFlight lists;
    for (int age = 0; age < projection.delays.spread(); ++age) {
      lists.push_back(&arrived(projection, step - 1 - age));
    }
    return lists;
  }

  const UnitRange range;
  const std::shared_ptr<const Places> places;
  Units units;
  std::vector<std::unique_ptr<Store>> stores;  // One for each of the network's projections.

  Mailbox mailbox;
  std::vector<Heard> heard{1};  // By origin.
  std::vector<Birth> births;    // From its own units, as the latest epoch ended.

  // Of the stretch so far.
  Rows fired;  // By step.
  std::vector<double> field;
  std::size_t deaths = 0;

  // Positions in the network's lists of probes.
  std::vector<std::size_t> unit_probes;
  std::vector<std::size_t> synapse_probes;
};

}  // namespace stdpnet

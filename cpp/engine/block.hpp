#pragma once

#include "engine/fixed.hpp"
#include "engine/network.hpp"
#include "engine/plastic.hpp"
#include "engine/units.hpp"

namespace stdpnet {

struct Network::Block {
  // One step's spikes, posted for the other threads.
  struct alignas(128) Mailbox {
    Buffer<Unit> units;
    std::size_t count = 0;

    std::span<const Unit> spikes() const { return {units.data(), count}; }
  };

  Block(const Parameters& parameters, const Kernels& kernels, Unit first_unit, Unit unit_count,
        const std::vector<std::uint8_t>& inhibitory)
      : first(first_unit),
        count(unit_count),
        units(parameters, kernels, first, count, inhibitory),
        fixed(first, count, inhibitory),
        plastic(parameters, kernels, first, count) {
    for (Mailbox& mailbox : mailboxes) mailbox.units.resize(count + 64);
  }

  bool owns(Unit unit) const { return unit - first < count; }

  void end_epoch(int tick) {
    plastic.settle(tick);
    units.zero_negligible();
  }

  const Unit first;
  const Unit count;
  Units units;
  FixedSynapses fixed;
  PlasticSynapses plastic;

  // Two steps are posted while slower threads may still be reading the two before.
  std::array<Mailbox, 4> mailboxes;
  std::vector<Unit> arrived;
  Rows fired;  // The spikes of the stretch so far, by step.

  // Positions in the network's lists of probes.
  std::vector<std::size_t> unit_probes;
  std::vector<std::size_t> synapse_probes;
};

}  // namespace stdpnet

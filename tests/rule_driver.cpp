// Runs the rule of docs/architecture.md on the generic path, for test_rules.py.
//
// Reads the number of units and of steps, the step at which to save and restore the store, and then
// each step's spikes, as their count and their units. Every unit reaches every other. Prints one
// line for each step with the input that it sends to each unit, and then one for each survivor.

#include <iostream>

#include "engine/synapses/generic.hpp"
#include "model/rules/power_law.hpp"

using namespace stdpnet;

namespace {

template <class T>
T read() {
  T value;
  std::cin >> value;
  return value;
}

Synapses all_to_all(Unit units) {
  Synapses synapses;
  for (Unit source = 0; source < units; ++source) {
    for (Unit target = 0; target < units; ++target) {
      if (target != source) synapses.targets.push_back(target);
    }
    synapses.end_row();
  }
  return synapses;
}

Synapses synapses_of(Store& store, int tick) {
  Synapses synapses;
  for (Unit source = 0; source < store.sources(); ++source) {
    store.read(source, tick, synapses);
    synapses.end_row();
  }
  return synapses;
}

void move_through_checkpoint(Store& from, Store& to, Step step) {
  NetworkState state(from.sources());
  state.step = step;
  state.epoch_start = step - step % kEpoch;
  RuleMemory memory;
  from.save(state, memory);
  to.add(synapses_of(from, 0));
  to.restore(state, memory, {});
}

}  // namespace

int main() {
  const auto units = read<Unit>();
  const auto steps = read<int>();
  const auto checkpoint = read<int>();

  const model::PowerLawRule rule{.source = {model::Decay(17)},
                                 .target = {model::Decay(34)},
                                 .learning_rate = 0.02,
                                 .depression_ratio = 0.55,
                                 .prune_below = 0.7};
  const std::vector<std::uint8_t> inhibitory(units);
  const auto places = std::make_shared<Places>(UnitRange{0, units}, inhibitory);
  const Site site{Population::excitatory, Population::excitatory, places, units, "", {}};
  const StoreKind kind = generic_store(rule);
  std::unique_ptr<Store> store = kind.make(site);
  store->add(all_to_all(units));

  for (int step = 0; step < steps; ++step) {
    if (step == checkpoint) {
      std::unique_ptr<Store> restored = kind.make(site);
      move_through_checkpoint(*store, *restored, step);
      store = std::move(restored);
    }
    std::vector<Unit> spikes(read<std::size_t>());
    for (Unit& unit : spikes) unit = read<Unit>();
    std::vector<float> input(units);
    SpikeList arrived;
    arrived.append(spikes);
    store->prepare(arrived, step % kEpoch);
    store->transmit({step % kEpoch, arrived, spikes, nullptr, input.data()});
    if ((step + 1) % kEpoch == 0) store->settle({kEpoch, true, nullptr});
    for (const float mV : input) std::cout << mV << ' ';
    std::cout << '\n';
  }

  const Synapses living = synapses_of(*store, steps % kEpoch);
  for (Unit source = 0; source < units; ++source) {
    for (auto index = living.offsets[source]; index < living.offsets[source + 1]; ++index) {
      std::cout << source << ' ' << living.targets[index] << ' ' << living.values[index] << '\n';
    }
  }
}

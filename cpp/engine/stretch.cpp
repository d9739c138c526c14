// What a network records while it takes a stretch of steps.

#include <utility>

#include "engine/block.hpp"

namespace stdpnet {

void Network::set_probes(Probes probes) {
  require(probes.interval > 0 && probes.sources.size() == probes.targets.size(),
          "probes need an interval, and a target for each source");
  for (const auto* ids : {&probes.units, &probes.sources, &probes.targets}) require_units(*ids);
  probes_ = std::move(probes);
  for (const auto& block : blocks_) {
    const auto owned = [&](const std::vector<Unit>& ids) {
      std::vector<std::size_t> positions;
      for (std::size_t probe = 0; probe < ids.size(); ++probe) {
        if (block->range.contains(ids[probe])) positions.push_back(probe);
      }
      return positions;
    };
    block->unit_probes = owned(probes_.units);
    block->synapse_probes = owned(probes_.targets);
  }
}

void Network::set_electrodes(const Synapses& sensed) {
  sensed.check(unit_count());
  require(sensed.weights.size() == sensed.targets.size(), "each sensed unit needs a weight");
  electrode_count_ = sensed.size();
  for (const auto& block : blocks_) block->units.set_electrodes(sensed);
}

void Network::log_prunings(const std::string& group, bool logs) {
  for (const std::size_t index : projections_in(group)) {
    for (const auto& block : blocks_) block->stores[index]->log_prunings(logs);
  }
}

std::vector<SynapseEvent> Network::take_prunings() {
  std::vector<SynapseEvent> prunings;
  for (const auto& block : blocks_) {
    for (const auto& store : block->stores) store->take_prunings(prunings);
  }
  return prunings;
}

void Network::begin_stretch(Step stop, Stretch& stretch) {
  stretch.potentials.resize(samples_before(stop) * probes_.units.size());
  stretch.values.resize(samples_before(stop) * probes_.sources.size());
  stretch.activations.resize(stretch.values.size());
  stretch.field.resize((stop - step_) * electrode_count_);
  for (const auto& block : blocks_) {
    block->mailbox.clear();
    block->field = stretch.field;
  }
}

void Network::end_stretch(Step stop, Stretch& stretch) {
  collect_spikes(stop - step_, stretch.spikes);
  epoch_start_ = stop - tick_at(stop);
  step_ = stop;
  stretch.prunings = take_prunings();
  for (const auto& block : blocks_) {
    std::ranges::transform(stretch.field, block->field, stretch.field.begin(), std::plus());
    stretch.deaths = std::exchange(block->deaths, 0);  // Every block hears of all of them.
  }
}

void Network::collect_spikes(Step steps, Rows& spikes) {
  std::size_t total = 0;
  for (const auto& block : blocks_) total += block->fired.targets.size();
  spikes.targets.reserve(total);
  for (Step step = 0; step < steps; ++step) {
    for (const auto& block : blocks_) {
      const auto fired = block->fired[step];
      spikes.targets.insert(spikes.targets.end(), fired.begin(), fired.end());
    }
    spikes.end_row();
  }
  for (const auto& block : blocks_) {
    block->fired.targets.clear();
    block->fired.offsets.resize(1);
  }
}

// How many probe samples the current stretch takes before this step.
Step Network::samples_before(Step step) const {
  const auto since_zero = [this](Step end) {
    return (end + probes_.interval - 1) / probes_.interval;
  };
  return since_zero(step) - since_zero(step_);
}

}  // namespace stdpnet

// The run loop.
//
// A spike at step t reaches V at t + 2, so the spikes of step t + 1 do not depend on those of t.
// Each thread therefore fires its blocks' units one step ahead, posts those spikes, and only then
// transmits everyone's spikes of step t to the synapses onto its own blocks: threads that are less
// than a step apart never wait. Epochs end at fixed absolute steps and input is counted in
// integers or summed in a fixed order, so no result depends on the number of threads, on how a run
// is cut into stretches, or on what is read from it.

#include <chrono>
#include <limits>

#include "engine/block.hpp"

namespace stdpnet {

Stretch Network::advance(Step steps, const Stimulus& stimulus) {
  require_wired();
  require(steps >= 0 && steps < Step{1} << 31, "cannot advance by that many steps");
  require(stimulus.units.size() == stimulus.steps.size() &&
              stimulus.amplitudes.size() == stimulus.steps.size() &&
              std::is_sorted(stimulus.steps.begin(), stimulus.steps.end()),
          "a stimulus needs a unit and an amplitude for each of its sorted steps");

  const Step stop = step_ + steps;
  Stretch stretch;
  stretch.potentials.resize(samples_before(stop) * probes_.units.size());
  stretch.values.resize(samples_before(stop) * probes_.sources.size());
  stretch.activations.resize(stretch.values.size());

  for (const auto& block : blocks_) block->mailbox.clear();
  constexpr Step kWorthStartingThreads = 100'000;  // Steps times units.
  const int members = steps * unit_count() < kWorthStartingThreads ? 1 : sizer_.size();
  const auto start = std::chrono::steady_clock::now();
  Team team(members);
  const double processor_seconds =
      team.run([&](int member) { run_member(team, member, members, stop, stimulus, stretch); });
  if (members == sizer_.size()) {
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    sizer_.observe(wall.count(), processor_seconds);
  }

  step_ = stop;
  epoch_start_ = std::max(epoch_start_, stop - stop % kEpoch);
  collect_spikes(steps, stretch.spikes);
  for (const auto& block : blocks_) {
    for (const auto& store : block->stores) store->take_prunings(stretch.prunings);
  }
  return stretch;
}

void Network::run_member(Team& team, int member, int members, Step stop, const Stimulus& stimulus,
                         Stretch& stretch) {
  const std::span own(blocks_.begin() + blocks_.size() * member / members,
                      blocks_.begin() + blocks_.size() * (member + 1) / members);
  const auto fire_own = [&](Step step) {
    if (step == stop) return;
    for (const auto& block : own) fire(*block, step, stimulus, stretch);
  };

  Step epoch_start = epoch_start_;
  fire_own(step_);
  for (Step step = step_; step < stop; ++step) {
    for (const auto& block : blocks_) block->mailbox.prefetch(step);
    fire_own(step + 1);
    for (const auto& block : blocks_) team.wait_until([&] { return block->mailbox.holds(step); });

    const int tick = static_cast<int>(step - epoch_start);
    for (const auto& block : own) {
      sample_synapses(*block, step, tick, stretch);
      transmit(*block, step, tick);
    }
    if ((step + 1) % kEpoch == 0) {
      for (const auto& block : own) settle(*block, tick + 1);
      epoch_start = step + 1;
    }
  }
}

void Network::fire(Block& block, Step step, const Stimulus& stimulus, Stretch& stretch) {
  if (!block.unit_probes.empty() && step % probes_.interval == 0) {
    const std::size_t row = samples_before(step) * probes_.units.size();
    for (const std::size_t probe : block.unit_probes) {
      stretch.potentials[row + probe] = block.units.potential(probes_.units[probe], step);
    }
  }

  const Spikes spikes = block.units.fire(step, stimulus);
  block.mailbox.post(step, spikes);
  append_merged(spikes.excitatory, spikes.inhibitory, block.fired.targets);
  block.fired.end_row();
}

void Network::transmit(Block& block, Step step, int tick) {
  block.log.clear(step);
  for (const auto& sender : blocks_) block.log.add(step, sender->mailbox.spikes(step));
  Input& input = block.units.input();

  for (std::size_t index = 0; index < block.stores.size(); ++index) {
    block.stores[index]->prepare(block.arrived(projections_[index].projection, step), tick);
  }
  for (std::size_t index = 0; index < block.stores.size(); ++index) {
    const Projection& projection = projections_[index].projection;
    block.stores[index]->transmit({.tick = tick,
                                   .arrived = block.arrived(projection, step),
                                   .own = block.units.fired_at(step),
                                   .counts = input.counts(step, projection.source),
                                   .weighted = input.weighted(step)});
  }
}

void Network::settle(Block& block, int tick) {
  for (std::size_t index = 0; index < block.stores.size(); ++index) {
    const bool is_scaled = projections_[index].projection.source == Population::excitatory;
    block.stores[index]->settle({.tick = tick,
                                 .on_schedule = true,
                                 .gains = is_scaled ? block.units.scaling_gains() : nullptr});
  }
}

void Network::sample_synapses(Block& block, Step step, int tick, Stretch& stretch) {
  if (block.synapse_probes.empty() || step % probes_.interval != 0) return;
  const std::size_t row = samples_before(step) * probes_.sources.size();
  for (const std::size_t probe : block.synapse_probes) {
    model::Synapse synapse{.value = std::numeric_limits<double>::quiet_NaN(), .level = 0};
    for (const auto& store : block.stores) {
      synapse =
          store->probe(probes_.sources[probe], probes_.targets[probe], tick).value_or(synapse);
    }
    stretch.values[row + probe] = static_cast<float>(synapse.value);
    stretch.activations[row + probe] = model::activation_of(synapse.level);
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

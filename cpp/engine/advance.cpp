// The run loop.
//
// A spike at step t reaches V at t + 2, so the spikes of two steps follow from earlier ones alone.
// Each thread therefore fires its blocks' units for two steps, meets the others once, and then
// transmits all spikes of those two steps to the synapses onto its own blocks. (It sends a
// block's own spikes down its fixed synapses while waiting, which evens out the load.) Epochs end
// at fixed absolute steps and input is counted in integers, so no result depends on the number of
// threads, on how a run is cut into stretches, or on what is read from it.

#include <chrono>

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
  for (const auto& block : blocks_) block->plastic.take_prunings(stretch.prunings);
  return stretch;
}

void Network::run_member(Team& team, int member, int members, Step stop, const Stimulus& stimulus,
                         Stretch& stretch) {
  const std::span own(blocks_.begin() + blocks_.size() * member / members,
                      blocks_.begin() + blocks_.size() * (member + 1) / members);
  Step epoch_start = epoch_start_;
  int slot = 0;
  std::uint64_t meetings = 0;
  for (Step step = step_; step < stop; slot ^= 2) {
    const Step epoch_end = step - step % kEpoch + kEpoch;
    const int pair = static_cast<int>(std::min({Step{2}, stop - step, epoch_end - step}));
    const int tick = static_cast<int>(step - epoch_start);

    for (const auto& block : own) {
      for (int k = 0; k < pair; ++k) fire(*block, step + k, slot + k, stimulus, stretch);
    }
    team.arrive();
    for (const auto& block : own) {
      for (int k = 0; k < pair; ++k) {
        block->fixed.transmit(block->mailboxes[slot + k].spikes(), block->units.input(step + k));
      }
    }
    team.wait_for_arrivals(++meetings);
    for (const auto& block : own) {
      for (int k = 0; k < pair; ++k) transmit(*block, step + k, tick + k, slot + k, stretch);
      if (step + pair == epoch_end) block->end_epoch(tick + pair);
    }

    step += pair;
    if (step == epoch_end) epoch_start = step;
  }
}

void Network::fire(Block& block, Step step, int slot, const Stimulus& stimulus, Stretch& stretch) {
  if (!block.unit_probes.empty() && step % probes_.interval == 0) {
    const std::size_t row = samples_before(step) * probes_.units.size();
    for (const std::size_t probe : block.unit_probes) {
      stretch.potentials[row + probe] = block.units.potential(probes_.units[probe], step);
    }
  }

  Block::Mailbox& mailbox = block.mailboxes[slot];
  mailbox.count = block.units.fire(step, stimulus, mailbox.units.data());
  const auto spikes = mailbox.spikes();
  block.fired.targets.insert(block.fired.targets.end(), spikes.begin(), spikes.end());
  block.fired.end_row();
}

void Network::transmit(Block& block, Step step, int tick, int slot, Stretch& stretch) {
  if (!block.synapse_probes.empty() && step % probes_.interval == 0) {
    const std::size_t row = samples_before(step) * probes_.sources.size();
    for (const std::size_t probe : block.synapse_probes) {
      const Synapse synapse =
          block.plastic.read_one(probes_.sources[probe], probes_.targets[probe], tick);
      stretch.values[row + probe] = static_cast<float>(synapse.value);
      stretch.activations[row + probe] = activation_of(synapse.level);
    }
  }

  const auto own = block.mailboxes[slot].spikes();
  block.arrived.assign(own.begin(), own.end());
  for (const auto& sender : blocks_) {
    const auto spikes = sender->mailboxes[slot].spikes();
    if (sender.get() != &block)
      block.arrived.insert(block.arrived.end(), spikes.begin(), spikes.end());
  }
  std::uint32_t* const input = block.units.input(step);
  block.fixed.transmit(std::span(block.arrived).subspan(own.size()), input);
  block.plastic.transmit(block.arrived, own, tick, input);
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

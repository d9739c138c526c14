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

// One stretch of steps, which one or more areas take together.
class Network::Lockstep {
 public:
  Lockstep(std::span<Network* const> areas, Step steps, std::span<const Stimulus* const> stimuli)
      : areas_(areas), stretches_(areas.size()), start_(areas[0]->step_), stop_(start_ + steps) {
    for (std::size_t index = 0; index < areas.size(); ++index) {
      Network& area = *areas[index];
      area.begin_stretch(stop_, stretches_[index]);
      regrows_ |= area.regrows();
      units_ += area.unit_count();
      for (const auto& block : area.blocks_) {
        parts_.push_back({area, *block, *stimuli[index], stretches_[index]});
      }
    }
  }

  std::vector<Stretch> run(TeamSizer& sizer) {
    constexpr Step kWorthStartingThreads = 100'000;  // Steps times units.
    const int members = (stop_ - start_) * units_ < kWorthStartingThreads
                            ? 1
                            : std::min(sizer.size(), static_cast<int>(parts_.size()));
    const std::vector<std::span<const Part>> shares = share_out(members);
    const auto began = std::chrono::steady_clock::now();
    Team team(members);
    const double processor_seconds =
        team.run([&](int member) { take_steps(team, shares[member]); });
    if (members == sizer.size()) {
      const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - began;
      sizer.observe(wall.count(), processor_seconds);
    }
    for (std::size_t index = 0; index < areas_.size(); ++index) {
      areas_[index]->end_stretch(stop_, stretches_[index]);
    }
    return std::move(stretches_);
  }

 private:
  struct Part {
    Network& area;
    Block& block;
    const Stimulus& stimulus;
    Stretch& stretch;
  };

  void take_steps(Team& team, std::span<const Part> own) const {
    const auto fire_own = [&](Step step) {
      if (step == stop_) return;
      for (const Part& part : own) fire(part, step);
    };

    fire_own(start_);
    for (Step step = start_; step < stop_; ++step) {
      for (const Part& part : parts_) part.block.mailbox.prefetch(step);
      fire_own(step + 1);
      for (const Part& part : parts_) {
        team.wait_until([&] { return part.block.mailbox.holds(step); });
      }

      const bool ends_epoch = (step + 1) % kEpoch == 0;
      for (const Part& part : own) {
        const int tick = part.area.tick_at(step);
        const bool some_die = hear(part, step);
        sample_synapses(part, step, tick);
        transmit(part, step, tick);
        if (ends_epoch) settle(part, tick + 1);
        if (some_die) bury(part, step + 1);
      }
      if (ends_epoch && regrows_) regrow(team, own, step + 1);
    }
  }

  void fire(const Part& part, Step step) const {
    auto& [area, block, stimulus, stretch] = part;
    if (!block.unit_probes.empty() && step % area.probes_.interval == 0) {
      const std::size_t row = area.samples_before(step) * area.probes_.units.size();
      for (const std::size_t probe : block.unit_probes) {
        stretch.potentials[row + probe] = block.units.potential(area.probes_.units[probe], step);
      }
    }
    if (area.electrode_count_) {
      block.units.sense(step, &block.field[(step - start_) * area.electrode_count_]);
    }

    const Spikes spikes = block.units.fire(step, stimulus);
    block.mailbox.post(step, spikes, block.units.dying());
    append_merged(spikes.excitatory, spikes.inhibitory, block.fired.targets);
    block.fired.end_row();
  }

  // Copies the step's spikes and deaths from the mailboxes, and says whether there are any deaths.
  bool hear(const Part& part, Step step) const {
    bool some_die = false;
    for (int origin = 0; origin < std::ssize(part.block.heard); ++origin) {
      Block::Heard& heard = part.block.heard[origin];
      heard.log.clear(step);
      for (const auto& sender : part.area.area_of(origin, areas_).blocks_) {
        heard.log.add(step, sender->mailbox.spikes(step));
        for (const Unit unit : sender->mailbox.dying(step)) heard.dying.push_back(unit);
      }
      some_die |= !heard.dying.empty();
    }
    return some_die;
  }

  static void transmit(const Part& part, Step step, int tick) {
    Block& block = part.block;
    const auto& projections = part.area.projections_;
    Input& input = block.units.input();
    for (std::size_t index = 0; index < block.stores.size(); ++index) {
      block.stores[index]->prepare(block.arrived(projections[index].projection, step), tick);
    }
    for (std::size_t index = 0; index < block.stores.size(); ++index) {
      const Projection& projection = projections[index].projection;
      block.stores[index]->transmit({.tick = tick,
                                     .arrived = block.arrived(projection, step),
                                     .own = block.units.fired_at(step),
                                     .counts = input.counts(step, projection.source),
                                     .weighted = input.weighted(step)});
    }
  }

  static void settle(const Part& part, int tick) {
    Block& block = part.block;
    for (std::size_t index = 0; index < block.stores.size(); ++index) {
      const Population source = part.area.projections_[index].projection.source;
      const float* const gains =
          source == Population::excitatory ? block.units.scaling_gains() : nullptr;
      block.stores[index]->settle({.tick = tick, .on_schedule = true, .gains = gains});
    }
  }

  static void bury(const Part& part, Step step) {
    auto& [area, block, stimulus, stretch] = part;
    for (const Unit unit : block.heard[kOwn].dying) {
      if (block.range.contains(unit)) area.died_at_[unit] = step;
    }
    block.deaths += block.heard[kOwn].dying.size();
    for (int origin = 0; origin < std::ssize(block.heard); ++origin) {
      area.bury(block, origin, block.heard[origin].dying, step);
      block.heard[origin].dying.clear();
    }
  }

  // Only a target's block knows whether a source reaches it, so here the threads do wait.
  static void regrow(Team& team, std::span<const Part> own, Step step) {
    const auto in_regrowing_parts = [&](auto job) {
      for (const Part& part : own) {
        if (part.area.regrows()) job(part);
      }
    };
    in_regrowing_parts([](const Part& part) { part.area.compact_regrowing(part.block); });
    team.meet();
    in_regrowing_parts([=](const Part& part) { part.area.draw_births(part.block, step); });
    team.meet();
    in_regrowing_parts([=](const Part& part) {
      part.area.take_births(part.block);
      if (part.block.range.first == 0) part.area.log_births(step, part.stretch);
    });
  }

  static void sample_synapses(const Part& part, Step step, int tick) {
    auto& [area, block, stimulus, stretch] = part;
    const Probes& probes = area.probes_;
    if (block.synapse_probes.empty() || step % probes.interval != 0) return;
    const std::size_t row = area.samples_before(step) * probes.sources.size();
    for (const std::size_t probe : block.synapse_probes) {
      model::Synapse synapse{.value = std::numeric_limits<double>::quiet_NaN(), .level = 0};
      for (std::size_t index = 0; index < block.stores.size(); ++index) {
        if (area.projections_[index].projection.origin != kOwn) continue;
        Store& store = *block.stores[index];
        synapse = store.probe(probes.sources[probe], probes.targets[probe], tick).value_or(synapse);
      }
      stretch.values[row + probe] = static_cast<float>(synapse.value);
      stretch.activations[row + probe] = model::activation_of(synapse.level);
    }
  }

  // Consecutive parts for each member, with about as many units. A member with none would fall
  // behind the mailboxes.
  std::vector<std::span<const Part>> share_out(int members) const {
    std::vector<std::span<const Part>> shares;
    auto next = parts_.begin();
    Step taken = 0;
    for (int member = 1; member <= members; ++member) {
      const auto first = next, latest = parts_.end() - (members - member);
      do {
        taken += next++->block.range.count;
      } while (next < latest && taken + next->block.range.count / 2 < units_ * member / members);
      shares.emplace_back(first, next);
    }
    return shares;
  }

  std::span<Network* const> areas_;
  std::vector<Stretch> stretches_;
  std::vector<Part> parts_;
  Step start_;
  Step stop_;
  Step units_ = 0;
  bool regrows_ = false;
};

std::vector<Stretch> Network::advance_together(std::span<Network* const> areas, Step steps,
                                               std::span<const Stimulus* const> stimuli) {
  require(!areas.empty() && areas.size() == stimuli.size(), "each area needs a stimulus");
  require(steps >= 0 && steps < Step{1} << 31, "cannot advance by that many steps");
  for (const Stimulus* const stimulus : stimuli) stimulus->check();
  for (Network* const area : areas) {
    area->require_wired();
    require(area->step_ == areas[0]->step_ && std::ranges::count(areas, area) == 1,
            "the areas must be different ones, at the same step");
    for (int origin = 0; origin < std::ssize(area->origins_); ++origin) {
      area->area_of(origin, areas);
    }
  }
  return Lockstep(areas, steps, stimuli).run(areas[0]->sizer_);
}

}  // namespace stdpnet

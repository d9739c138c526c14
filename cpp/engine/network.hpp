#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/projection.hpp"
#include "engine/regrowth.hpp"
#include "engine/state.hpp"
#include "engine/units.hpp"
#include "support/team.hpp"

namespace stdpnet {

// The spiking network, or one area of several. Its units are split into blocks for the threads; a
// block owns its units and every synapse onto them. Results do not depend on the split.
class Network {
 public:
  // Areas that advance together share the threads of the first.
  Network(const UnitModel& unit_model, std::vector<std::uint8_t> inhibitory, int threads,
          int blocks, std::string instruction_set);
  Network(const Network& other);  // Has the same future, and shares nothing.
  ~Network();

  // Lets projections come from another of the areas that advance together, which is known by its
  // position among them. Returns the number to give as their origin.
  int listen_to(int area, std::vector<std::uint8_t> inhibitory);

  // Synapses are written and read by the name of their group: one or more projections with
  // different sources. This starts a group with no rows, in place of any earlier one of that name.
  // Groups transmit in the order in which they were set.
  void set_group(const std::string& name, const std::vector<Projection>& projections);

  // Takes the rows of the next sources. Each synapse must fit one projection of the named groups.
  void connect(const std::vector<std::string>& groups, const Synapses& synapses);

  // Takes out those of the listed synapses that the group holds. There is a row for every source.
  // Spikes that they have already sent still arrive.
  void disconnect(const std::string& group, const Rows& rows);

  // All of these hold from the present step on. Potentials and thresholds are measured from rest.
  void set_conditions(const Conditions& conditions);
  void set_unit_model(const UnitModel& unit_model);  // It leaves the thresholds as they are.
  void set_rule(const std::string& group, const StoreKind& kind);  // Of the kind that it has.
  void set_regrowth(Regrowth regrowth);
  void set_potentials(std::span<const Unit> units, std::span<const float> potentials);
  void shift_potentials(std::span<const float> shifts);
  void set_thresholds(std::span<const Unit> units, std::span<const float> thresholds);

  // Fixed synapses onto the dead stay in their stores, where they have no effect.
  void kill(std::vector<Unit> units);

  // Tells the areas of the units that were killed or restored as dead in those that they listen to.
  static void share_deaths(std::span<Network* const> areas);

  void set_probes(Probes probes);
  void set_electrodes(const Synapses& sensed);  // A row of units and weights for each.
  void log_prunings(const std::string& group, bool logs);

  // A stretch reports those that rows have caught up on. So can a change between two stretches,
  // and a saved state does not hold them.
  std::vector<SynapseEvent> take_prunings();

  void require_wired() const;  // Each group must have a row for every source.
  Step step() const { return step_; }
  static std::vector<Stretch> advance_together(std::span<Network* const> areas, Step steps,
                                               std::span<const Stimulus* const> stimuli);

  // Reading never changes the run. What is read `as_stored` may lag by an epoch, but is quick to
  // get. Such synapses belong with `save`, in a checkpoint.
  Synapses synapses(const std::string& group, Unit first, Unit last, bool as_stored);
  Tally tally(const std::string& group);  // With the prunings that have yet to be taken.
  std::int64_t living_as_stored(const std::string& group) const;
  std::vector<std::int64_t> spike_counts() const;
  std::vector<float> potentials();
  std::vector<float> thresholds() const;
  const std::vector<Step>& died_at() const { return died_at_; }

  NetworkState save() const;
  void restore(const NetworkState& state);

 private:
  struct Block;
  class Lockstep;

  struct GroupMember {
    std::string group;
    Projection projection;
  };

  // An area whose spikes this one hears.
  struct Origin {
    int area;
    std::vector<std::uint8_t> inhibitory;
  };

  const std::vector<std::uint8_t>& inhibitory() const { return origins_[kOwn].inhibitory; }
  Unit unit_count(int origin = kOwn) const {
    return static_cast<Unit>(origins_[origin].inhibitory.size());
  }
  int tick() const { return tick_at(step_); }
  int tick_at(Step step) const {
    return static_cast<int>(std::min(step - epoch_start_, step % kEpoch));
  }

  // In network.cpp.
  Block& block_of(Unit unit) const;
  const Network& area_of(int origin, std::span<Network* const> areas) const;
  void in_each_block(const std::function<void(Block&)>& job);
  void require_units(std::span<const Unit> units) const;
  void restore_logs(Block& block, const Rows& in_flight) const;

  // In wiring.cpp.
  std::vector<std::size_t> projections_in(const std::string& group) const;
  void drop_group(const std::string& name);
  void add_projection(const std::string& group, const Projection& projection);
  std::unique_ptr<Store> make_store(const Projection& projection, const Block& block) const;
  void rebuild_without(Block& block, std::size_t index, const Rows& rows) const;

  // In changes.cpp.
  void settle_early();

  // In turnover.cpp.
  void bury(Block& block, int origin, std::span<const Unit> units, Step step) const;
  bool regrows() const;
  void compact_regrowing(Block& block) const;
  void draw_births(Block& block, Step step) const;
  void take_births(Block& block) const;
  void log_births(Step step, Stretch& stretch) const;

  // In stretch.cpp.
  void begin_stretch(Step stop, Stretch& stretch);
  void end_stretch(Step stop, Stretch& stretch);
  void collect_spikes(Step steps, Rows& spikes);
  Step samples_before(Step step) const;

  std::vector<Origin> origins_;
  std::string instruction_set_;
  std::vector<GroupMember> projections_;
  std::vector<std::unique_ptr<Block>> blocks_;
  TeamSizer sizer_;
  Conditions conditions_;
  Regrowth regrowth_;
  Probes probes_;
  std::size_t electrode_count_ = 0;
  std::vector<Step> died_at_;
  bool thresholds_were_set_ = false;
  Step step_ = 0;
  Step epoch_start_ = 0;
};

}  // namespace stdpnet

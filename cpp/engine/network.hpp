#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/projection.hpp"
#include "engine/state.hpp"
#include "engine/units.hpp"
#include "support/team.hpp"

namespace stdpnet {

// The spiking network. Its units are split into one block for each thread; a block owns its units
// and every synapse onto them. Results do not depend on the split.
class Network {
 public:
  Network(const UnitModel& unit_model, std::vector<std::uint8_t> inhibitory, int threads,
          std::string instruction_set);
  Network(const Network& other);  // Has the same future, and shares nothing.
  ~Network();

  // Synapses are written and read by the name of their group: one or more projections with
  // different sources. This starts a group with no rows, in place of any earlier one of that name.
  // Groups transmit in the order in which they were set.
  void set_group(const std::string& name, const std::vector<Projection>& projections);

  // Takes the rows of the next sources. Each synapse must fit one projection of the named groups.
  void connect(const std::vector<std::string>& groups, const Synapses& synapses);

  // Takes out those of the listed synapses that the group holds. There is a row for every unit.
  // Spikes that they have already sent still arrive.
  void disconnect(const std::string& group, const Rows& rows);

  void set_conditions(const Conditions& conditions);
  void set_probes(Probes probes);

  Step step() const { return step_; }
  Stretch advance(Step steps, const Stimulus& stimulus);

  // Reading never changes the run. What is read `as_stored` may lag by an epoch, but is quick to
  // get. Such synapses belong with `save`, in a checkpoint.
  Synapses synapses(const std::string& group, Unit first, Unit last, bool as_stored);
  Tally tally(const std::string& group);  // With the prunings that `advance` has not yet reported.
  std::int64_t living_as_stored(const std::string& group) const;
  std::vector<std::int64_t> spike_counts() const;
  std::vector<float> potentials();
  std::vector<float> thresholds() const;

  NetworkState save() const;
  void restore(const NetworkState& state);

 private:
  struct Block;

  struct GroupMember {
    std::string group;
    Projection projection;
  };

  Unit unit_count() const { return static_cast<Unit>(inhibitory_.size()); }
  int tick() const { return static_cast<int>(step_ - epoch_start_); }
  void in_each_block(const std::function<void(Block&)>& job);
  void restore_log(Block& block, const Rows& in_flight) const;

  // In wiring.cpp.
  std::vector<std::size_t> projections_in(const std::string& group) const;
  void drop_group(const std::string& name);
  void add_projection(const std::string& group, const Projection& projection);
  void require_wired() const;

  // In advance.cpp.
  void run_member(Team& team, int member, int members, Step stop, const Stimulus& stimulus,
                  Stretch& stretch);
  void fire(Block& block, Step step, const Stimulus& stimulus, Stretch& stretch);
  void transmit(Block& block, Step step, int tick);
  void settle(Block& block, int tick);
  void sample_synapses(Block& block, Step step, int tick, Stretch& stretch);
  void collect_spikes(Step steps, Rows& spikes);
  Step samples_before(Step step) const;

  std::vector<std::uint8_t> inhibitory_;
  std::string instruction_set_;
  std::vector<GroupMember> projections_;
  std::vector<std::unique_ptr<Block>> blocks_;
  TeamSizer sizer_;
  Conditions conditions_;
  Probes probes_;
  Step step_ = 0;
  Step epoch_start_ = 0;
};

}  // namespace stdpnet

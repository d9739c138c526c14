#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/state.hpp"
#include "support/team.hpp"

namespace stdpnet {

// The spiking network. Its units are split into one block for each thread; a block owns its units
// and every synapse onto them. Results do not depend on the split.
class Network {
 public:
  Network(const Parameters& parameters, std::vector<std::uint8_t> inhibitory, int threads,
          const std::string& instruction_set);
  ~Network();

  // Rows arrive in pieces, in the order of their sources: new ones through `connect`, which sorts
  // them into plastic and fixed, and saved ones through the other two.
  void connect(const Rows& rows);
  void add_plastic(const PlasticRows& rows);
  void add_fixed(const Rows& rows);

  // These are now all the injured synapses, and are no longer plastic. Every unit has a row.
  void set_injured(const InjuredRows& rows);

  void set_conditions(const Conditions& conditions);
  void set_probes(Probes probes);
  void log_prunings();

  Step step() const { return step_; }
  Stretch advance(Step steps, const Stimulus& stimulus);

  // Reading never changes the run. Rows read `as_stored` belong with `save`, in a checkpoint.
  PlasticRows plastic_rows(Unit first, Unit last, bool as_stored);
  Rows fixed_rows(Unit first, Unit last) const;
  Tally tally();  // Its prunings are those that `advance` has not yet reported.
  std::vector<std::int64_t> spike_counts() const;
  std::vector<float> potentials();

  NetworkState save() const;
  void restore(const NetworkState& state);

 private:
  struct Block;

  Unit unit_count() const { return static_cast<Unit>(inhibitory_.size()); }
  int tick() const { return static_cast<int>(step_ - epoch_start_); }
  void require_wired() const;
  void in_each_block(const std::function<void(Block&)>& job);

  void run_member(Team& team, int member, int members, Step stop, const Stimulus& stimulus,
                  Stretch& stretch);
  void fire(Block& block, Step step, const Stimulus& stimulus, Stretch& stretch);
  void transmit(Block& block, Step step, int tick, Stretch& stretch);
  void collect_spikes(Step steps, Rows& spikes);
  Step samples_before(Step step) const;

  std::vector<std::uint8_t> inhibitory_;
  std::vector<std::unique_ptr<Block>> blocks_;
  TeamSizer sizer_;
  Conditions conditions_;
  Probes probes_;
  Step step_ = 0;
  Step epoch_start_ = 0;
};

}  // namespace stdpnet

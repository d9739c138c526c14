// Building, reading, saving and restoring a network. Its synapses are set up in wiring.cpp, and the
// run loop is in advance.cpp.

#include "engine/block.hpp"
#include "support/dispatch.hpp"

namespace stdpnet {
namespace {

int block_count(std::size_t units, int threads) {
  require(units > 0 && units < std::size_t{1} << 31, "too many or no units");
  require(threads > 0, "a network needs at least one thread");
  return static_cast<int>(std::min<std::size_t>(threads, units));
}

}  // namespace

Network::Network(const UnitModel& unit_model, std::vector<std::uint8_t> inhibitory, int threads,
                 std::string instruction_set)
    : inhibitory_(std::move(inhibitory)),
      instruction_set_(std::move(instruction_set)),
      sizer_(block_count(inhibitory_.size(), threads)) {
  const auto& [threshold, tau_mem, refractory] = unit_model.table;
  for (const std::size_t length : {threshold.size(), tau_mem.size(), refractory.size()}) {
    require(length == inhibitory_.size(), "every unit needs its parameters");
  }
  const Kernels& kernels = STDPNET_DISPATCH(engine_kernels, instruction_set_);
  const auto bound = [this](std::size_t block) {
    return static_cast<Unit>(inhibitory_.size() * block / sizer_.size());
  };
  for (int block = 0; block < sizer_.size(); ++block) {
    const UnitRange range{.first = bound(block), .count = bound(block + 1) - bound(block)};
    blocks_.push_back(std::make_unique<Block>(unit_model, kernels, range, inhibitory_));
  }
}

Network::Network(const Network& other)
    : inhibitory_(other.inhibitory_),
      instruction_set_(other.instruction_set_),
      projections_(other.projections_),
      sizer_(other.sizer_),
      conditions_(other.conditions_),
      probes_(other.probes_),
      step_(other.step_),
      epoch_start_(other.epoch_start_) {
  for (const auto& block : other.blocks_) blocks_.push_back(std::make_unique<Block>(*block));
}

Network::~Network() = default;

void Network::in_each_block(const std::function<void(Block&)>& job) {
  Team(static_cast<int>(blocks_.size())).run([&](int member) { job(*blocks_[member]); });
}

void Network::set_conditions(const Conditions& conditions) {
  // Rows must catch up under the rule that held while they stood still.
  const bool rule_changes =
      conditions.plasticity != conditions_.plasticity || conditions.pruning != conditions_.pruning;
  if (rule_changes && tick() > 0) {
    in_each_block([this](Block& block) {
      for (const auto& store : block.stores) {
        store->settle({.tick = tick(), .on_schedule = false, .gains = nullptr});
      }
    });
    epoch_start_ = step_;
  }
  for (const auto& block : blocks_) {
    for (const auto& store : block->stores) store->set_conditions(conditions);
    block->units.set_conditions(conditions);
  }
  conditions_ = conditions;
}

void Network::set_probes(Probes probes) {
  const auto are_units = [this](const std::vector<Unit>& ids) {
    return std::all_of(ids.begin(), ids.end(), [this](Unit id) { return id < unit_count(); });
  };
  require(probes.interval > 0 && probes.sources.size() == probes.targets.size() &&
              are_units(probes.units) && are_units(probes.sources) && are_units(probes.targets),
          "probes must name units of the network");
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

Tally Network::tally(const std::string& group) {
  const std::vector<std::size_t> indices = projections_in(group);
  std::vector<Tally> by_block(blocks_.size());
  const auto count = [&](int block) {
    for (const std::size_t index : indices) {
      blocks_[block]->stores[index]->add_tally(tick(), by_block[block]);
    }
  };
  // Settled levels are already counted, which is not worth starting threads for.
  if (tick() == 0 && !blocks_[0]->stores[indices[0]]->gives_weighted_input()) {
    for (int block = 0; block < std::ssize(blocks_); ++block) count(block);
  } else {
    Team(static_cast<int>(blocks_.size())).run(count);
  }

  Tally total;
  for (const Tally& part : by_block) {
    std::ranges::transform(total.levels, part.levels, total.levels.begin(), std::plus());
    std::ranges::transform(total.weights, part.weights, total.weights.begin(), std::plus());
    total.prunings.insert(total.prunings.end(), part.prunings.begin(), part.prunings.end());
  }
  return total;
}

std::int64_t Network::living_as_stored(const std::string& group) const {
  std::int64_t living = 0;
  for (const std::size_t index : projections_in(group)) {
    for (const auto& block : blocks_) living += block->stores[index]->living_as_stored();
  }
  return living;
}

std::vector<std::int64_t> Network::spike_counts() const {
  std::vector<std::int64_t> counts;
  for (const auto& block : blocks_) block->units.append_spike_counts(counts);
  return counts;
}

std::vector<float> Network::potentials() {
  std::vector<float> potentials;
  for (const auto& block : blocks_) {
    for (Unit unit = block->range.first; unit < block->range.end(); ++unit) {
      potentials.push_back(block->units.potential(unit, step_));
    }
  }
  return potentials;
}

std::vector<float> Network::thresholds() const {
  std::vector<float> thresholds;
  for (const auto& block : blocks_) {
    for (Unit unit = block->range.first; unit < block->range.end(); ++unit) {
      thresholds.push_back(block->units.threshold(unit));
    }
  }
  return thresholds;
}

NetworkState Network::save() const {
  require_wired();
  NetworkState state(unit_count());
  state.step = step_;
  state.epoch_start = epoch_start_;
  state.conditions = conditions_;
  for (const auto& block : blocks_) {
    block->units.save(state);
    for (std::size_t index = 0; index < projections_.size(); ++index) {
      const Store& store = *block->stores[index];
      if (store.learns()) store.save(state, state.memories[projections_[index].group]);
    }
  }
  SpikeLog& log = blocks_[0]->log;
  for (Step step = step_ - log.depth(); step < step_; ++step) {
    append_merged(log.at(step, Population::excitatory), log.at(step, Population::inhibitory),
                  state.in_flight.targets);
    state.in_flight.end_row();
  }
  return state;
}

void Network::restore(const NetworkState& state) {
  require_wired();
  require(state.fits(unit_count()), "the state is for another number of units");
  require(state.step >= 0 && state.step < Step{1} << 60 && state.epoch_start <= state.step &&
              state.epoch_start >= state.step - state.step % kEpoch,
          "the state's epoch does not hold its step");
  state.in_flight.check(unit_count());
  require(std::ssize(state.in_flight) == blocks_[0]->log.depth(),
          "the state's spikes in flight are for other delays");
  set_conditions(state.conditions);
  step_ = state.step;
  epoch_start_ = state.epoch_start;
  in_each_block([&](Block& block) {
    block.units.restore(state);
    restore_log(block, state.in_flight);
    for (std::size_t index = 0; index < projections_.size(); ++index) {
      const auto& [group, projection] = projections_[index];
      Store& store = *block.stores[index];
      if (store.learns()) {
        require(state.memories.contains(group), "the state has no traces for a plastic group");
        store.restore(state, state.memories.at(group), block.in_flight(projection, step_));
      } else {
        store.recall(block.in_flight(projection, step_));
      }
    }
  });
}

void Network::restore_log(Block& block, const Rows& in_flight) const {
  for (std::size_t row = 0; row < in_flight.size(); ++row) {
    const Step step = step_ - std::ssize(in_flight) + row;
    block.log.clear(step);
    for (const Unit& unit : in_flight[row]) {
      const auto type = inhibitory_[unit] ? Population::inhibitory : Population::excitatory;
      block.log.at(step, type).append({&unit, 1});
    }
  }
}

}  // namespace stdpnet

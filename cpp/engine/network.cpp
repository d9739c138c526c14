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

Network::Network(const Parameters& parameters, std::vector<std::uint8_t> inhibitory, int threads,
                 std::string instruction_set)
    : inhibitory_(std::move(inhibitory)),
      instruction_set_(std::move(instruction_set)),
      sizer_(block_count(inhibitory_.size(), threads)) {
  const Kernels& kernels = STDPNET_DISPATCH(engine_kernels, instruction_set_);
  const auto bound = [this](std::size_t block) {
    return static_cast<Unit>(inhibitory_.size() * block / sizer_.size());
  };
  for (int block = 0; block < sizer_.size(); ++block) {
    const UnitRange range{.first = bound(block), .count = bound(block + 1) - bound(block)};
    blocks_.push_back(std::make_unique<Block>(parameters, kernels, range, inhibitory_));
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
      for (const auto& store : block.stores) store->settle(tick());
    });
    epoch_start_ = step_;
  }
  for (const auto& block : blocks_) {
    for (const auto& store : block->stores) store->set_conditions(conditions);
    block->units.set_seed(conditions.noise_seed);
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

Tally Network::tally(bool as_stored) {
  Tally total;
  for (const auto& block : blocks_) {
    for (const auto& store : block->stores) store->add_tally(as_stored ? 0 : tick(), total);
  }
  return total;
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

NetworkState Network::save() const {
  require_wired();
  NetworkState state(unit_count());
  state.step = step_;
  state.epoch_start = epoch_start_;
  state.conditions = conditions_;
  for (const auto& block : blocks_) {
    block->units.save(state);
    for (const auto& store : block->stores) store->save(state);
  }
  return state;
}

void Network::restore(const NetworkState& state) {
  require_wired();
  require(state.fits(unit_count()), "the state is for another number of units");
  require(state.step >= 0 && state.step < Step{1} << 60 && state.epoch_start <= state.step &&
              state.epoch_start >= state.step - state.step % kEpoch,
          "the state's epoch does not hold its step");
  set_conditions(state.conditions);
  step_ = state.step;
  epoch_start_ = state.epoch_start;
  in_each_block([&](Block& block) {
    block.units.restore(state);
    for (const auto& store : block.stores) store->restore(state);
  });
}

}  // namespace stdpnet

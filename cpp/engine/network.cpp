// Building, reading, saving and restoring a network. network.hpp says where the rest is.

#include "engine/block.hpp"
#include "support/dispatch.hpp"

namespace stdpnet {

Network::Network(const UnitModel& unit_model, std::vector<std::uint8_t> inhibitory, int threads,
                 int blocks, std::string instruction_set)
    : instruction_set_(std::move(instruction_set)),
      sizer_(threads),
      died_at_(inhibitory.size(), kAlive) {
  const std::size_t units = inhibitory.size();
  require(units > 0 && units < std::size_t{1} << 31, "too many or no units");
  require(threads > 0 && blocks > 0, "a network needs at least one thread");
  unit_model.table.check(units);
  const Kernels& kernels = STDPNET_DISPATCH(engine_kernels, instruction_set_);
  const std::size_t count = std::min<std::size_t>(blocks, units);
  const auto bound = [=](std::size_t block) { return static_cast<Unit>(units * block / count); };
  for (std::size_t block = 0; block < count; ++block) {
    const UnitRange range{.first = bound(block), .count = bound(block + 1) - bound(block)};
    blocks_.push_back(std::make_unique<Block>(unit_model, kernels, range, inhibitory));
  }
  origins_.push_back({.area = -1, .inhibitory = std::move(inhibitory)});
}

Network::Network(const Network& other)
    : origins_(other.origins_),
      instruction_set_(other.instruction_set_),
      projections_(other.projections_),
      sizer_(other.sizer_),
      conditions_(other.conditions_),
      regrowth_(other.regrowth_),
      probes_(other.probes_),
      electrode_count_(other.electrode_count_),
      died_at_(other.died_at_),
      thresholds_were_set_(other.thresholds_were_set_),
      step_(other.step_),
      epoch_start_(other.epoch_start_) {
  for (const auto& block : other.blocks_) blocks_.push_back(std::make_unique<Block>(*block));
}

Network::~Network() = default;

Network::Block& Network::block_of(Unit unit) const {
  return *blocks_[((unit + std::size_t{1}) * blocks_.size() - 1) / unit_count()];
}

const Network& Network::area_of(int origin, std::span<Network* const> areas) const {
  if (origin == kOwn) return *this;
  const auto position = static_cast<std::size_t>(origins_[origin].area);
  require(position < areas.size() && areas[position]->unit_count() == unit_count(origin),
          "an area must advance together with those that it listens to");
  return *areas[position];
}

void Network::in_each_block(const std::function<void(Block&)>& job) {
  Team(static_cast<int>(blocks_.size())).run([&](int member) { job(*blocks_[member]); });
}

void Network::require_units(std::span<const Unit> units) const {
  require(std::ranges::all_of(units, [this](Unit unit) { return unit < unit_count(); }),
          "the network has no such unit");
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
  if (thresholds_were_set_) state.threshold.resize(unit_count());
  if (!blocks_[0]->heard[kOwn].dead.empty()) state.died_at = died_at_;
  for (const auto& block : blocks_) {
    block->units.save(state);
    for (std::size_t index = 0; index < projections_.size(); ++index) {
      const Store& store = *block->stores[index];
      if (store.learns()) store.save(state, state.memories[projections_[index].group]);
    }
  }
  for (Block::Heard& heard : blocks_[0]->heard) {
    SpikeLog& log = heard.log;
    for (Step step = step_ - log.depth(); step < step_; ++step) {
      append_merged(log.at(step, Population::excitatory), log.at(step, Population::inhibitory),
                    state.in_flight.targets);
      state.in_flight.end_row();
    }
  }
  return state;
}

void Network::restore(const NetworkState& state) {
  require_wired();
  require(state.fits(unit_count()), "the state is for another number of units");
  require(state.step >= 0 && state.step < Step{1} << 60 && state.epoch_start <= state.step &&
              state.epoch_start >= state.step - state.step % kEpoch,
          "the state's epoch does not hold its step");
  state.in_flight.check(std::numeric_limits<Unit>::max());
  std::size_t depths = 0;
  for (const Block::Heard& heard : blocks_[0]->heard) depths += heard.log.depth();
  require(state.in_flight.size() == depths, "the state's spikes in flight are for other delays");
  set_conditions(state.conditions);
  step_ = state.step;
  epoch_start_ = state.epoch_start;
  thresholds_were_set_ = !state.threshold.empty();
  if (!state.died_at.empty()) died_at_ = state.died_at;
  std::vector<Unit> dead;
  for (Unit unit = 0; unit < unit_count(); ++unit) {
    if (died_at_[unit] != kAlive) dead.push_back(unit);
  }
  in_each_block([&](Block& block) {
    block.units.restore(state);
    restore_logs(block, state.in_flight);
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
    bury(block, kOwn, dead, step_);
  });
}

void Network::restore_logs(Block& block, const Rows& in_flight) const {
  std::size_t row = 0;
  for (std::size_t origin = 0; origin < origins_.size(); ++origin) {
    const std::vector<std::uint8_t>& types = origins_[origin].inhibitory;
    SpikeLog& log = block.heard[origin].log;
    for (Step step = step_ - log.depth(); step < step_; ++step) {
      log.clear(step);
      for (const Unit& unit : in_flight[row++]) {
        require(unit < types.size(), "a spike in flight is from no unit");
        const auto type = types[unit] ? Population::inhibitory : Population::excitatory;
        log.at(step, type).append({&unit, 1});
      }
    }
  }
}

}  // namespace stdpnet

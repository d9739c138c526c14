// Units die, and synapses go and come.

#include "engine/block.hpp"
#include "model/regrowth.hpp"

namespace stdpnet {

void Network::kill(std::vector<Unit> units) {
  require_wired();
  require_units(units);
  std::ranges::sort(units);
  units.erase(std::unique(units.begin(), units.end()), units.end());
  std::erase_if(units, [this](Unit unit) { return died_at_[unit] != kAlive; });
  for (const Unit unit : units) died_at_[unit] = step_;
  in_each_block([&](Block& block) { bury(block, kOwn, units, step_); });
}

void Network::share_deaths(std::span<Network* const> areas) {
  for (Network* const area : areas) {
    for (int origin = kOwn + 1; origin < std::ssize(area->origins_); ++origin) {
      const std::vector<Step>& died_at = area->area_of(origin, areas).died_at_;
      const Block::Heard& heard = area->blocks_[0]->heard[origin];
      std::vector<Unit> unheard;
      for (Unit unit = 0; unit < died_at.size(); ++unit) {
        if (died_at[unit] != kAlive && !heard.is_dead(unit)) unheard.push_back(unit);
      }
      for (const auto& block : area->blocks_) area->bury(*block, origin, unheard, area->step_);
    }
  }
}

// Takes out the block's synapses from and onto these units, just before a step.
void Network::bury(Block& block, int origin, std::span<const Unit> units, Step step) const {
  if (units.empty()) return;
  std::vector<std::uint8_t>& dead = block.heard[origin].dead;
  dead.resize(origins_[origin].inhibitory.size());
  for (const Unit unit : units) dead[unit] = true;

  for (std::size_t index = 0; index < projections_.size(); ++index) {
    const Projection& projection = projections_[index].projection;
    if (projection.origin != origin) continue;
    block.stores[index]->lose_sources(units, tick_at(step));
    block.stores[index]->recall(block.in_flight(projection, step));
  }
  if (origin != kOwn) return;

  std::vector<std::uint8_t> by_place(block.places->size());
  bool loses_plastic_targets = false;
  for (const Unit unit : units) {
    if (!block.range.contains(unit)) continue;
    const Place place = block.places->of(unit);
    block.units.kill(place);
    by_place[place] = true;
    loses_plastic_targets |= !block.places->is_inhibitory(place);
  }
  if (!loses_plastic_targets) return;
  for (const auto& store : block.stores) store->lose_targets(by_place, tick_at(step));
}

void Network::set_regrowth(Regrowth regrowth) {
  const std::vector<std::size_t> indices = projections_in(regrowth.group);
  const Projection& projection = projections_[indices[0]].projection;
  require(indices.size() == 1 && blocks_[0]->stores[indices[0]]->learns() &&
              projection.origin == kOwn && projection.source == Population::excitatory &&
              projection.target == Population::excitatory,
          "only the plastic synapses among an area's excitatory units can regrow");
  require(
      regrowth.rate >= 0 && regrowth.rate <= 1e3 && regrowth.rule &&
          std::size_t{regrowth.rule->kernel.side()} * regrowth.rule->kernel.side() >= unit_count(),
      "regrowth needs a rate, and a kernel that covers the units");
  regrowth_ = std::move(regrowth);
}

bool Network::regrows() const { return regrowth_.rate > 0 && conditions_.plasticity; }

void Network::compact_regrowing(Block& block) const {
  block.stores[projections_in(regrowth_.group)[0]]->compact();
}

// Lists the new synapses from the block's own units. It reads every block's stores.
void Network::draw_births(Block& block, Step step) const {
  const std::size_t growing = projections_in(regrowth_.group)[0];
  const OffsetTable& kernel = regrowth_.rule->kernel;
  const auto can_grow = [&, &heard = block.heard[kOwn]](Unit unit) {
    return unit < unit_count() && !inhibitory()[unit] && !heard.is_dead(unit);
  };
  std::vector<std::size_t> rivals;  // An injured synapse still reaches its target.
  for (std::size_t index = 0; index < projections_.size(); ++index) {
    const Projection& projection = projections_[index].projection;
    if (projection.origin == kOwn && projection.source == Population::excitatory &&
        projection.target != Population::inhibitory) {
      rivals.push_back(index);
    }
  }

  std::vector<Birth>& births = block.births;
  births.clear();
  const Stream at_step = Stream(conditions_.noise_seed, Purpose::regrowth).child(step);
  for (Unit source = block.range.first; source < block.range.end(); ++source) {
    if (!can_grow(source) || kernel.length() == 0) continue;
    Stream stream = at_step.child(source);
    int wanted = model::synapses_to_grow(regrowth_.rate, kEpoch, stream.uniform());
    if (!wanted) continue;
    std::int64_t room = model::kMostRegrownDegree;
    for (const auto& other : blocks_) room -= other->stores[growing]->stored_count(source);

    const std::size_t first = births.size();
    const auto is_free = [&](Unit target) {
      if (target == source || !can_grow(target)) return false;
      const Block& owner = block_of(target);
      const auto holds = [&](std::size_t index) {
        return owner.stores[index]->holds(source, owner.places->of(target));
      };
      const auto is_new = [=](const Birth& birth) { return birth.target == target; };
      return std::none_of(births.begin() + first, births.end(), is_new) &&
             std::ranges::none_of(rivals, holds);
    };
    for (int failures = 0; wanted && room > 0 && failures < model::kDrawsForATarget; ++failures) {
      const Unit target =
          kernel.cell_at(source, kernel.offset_at(stream.uniform() * kernel.length()));
      if (!is_free(target)) continue;
      births.push_back({source, target, regrowth_.rule->delays.between(source, target)});
      --wanted, --room;
      failures = -1;
    }
    std::sort(births.begin() + first, births.end(), [](const Birth& a, const Birth& b) {
      return std::pair(a.delay, a.target) < std::pair(b.delay, b.target);
    });
  }
}

// Gives the block those of everyone's new synapses that reach its units.
void Network::take_births(Block& block) const {
  std::vector<Birth> onto_block;
  for (const auto& other : blocks_) {
    for (const Birth& birth : other->births) {
      if (block.range.contains(birth.target)) onto_block.push_back(birth);
    }
  }
  block.stores[projections_in(regrowth_.group)[0]]->grow(onto_block);
}

void Network::log_births(Step step, Stretch& stretch) const {
  for (const auto& block : blocks_) {
    for (const Birth& birth : block->births) {
      stretch.births.push_back({step, birth.source, birth.target});
    }
  }
}

}  // namespace stdpnet

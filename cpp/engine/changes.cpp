// Changing a network's parameters and state between two steps.

#include "engine/block.hpp"

namespace stdpnet {

// Rows must catch up under the rule that held while they stood still.
void Network::settle_early() {
  if (tick() == 0) return;
  in_each_block([this](Block& block) {
    for (const auto& store : block.stores) {
      store->settle({.tick = tick(), .on_schedule = false, .gains = nullptr});
    }
  });
  epoch_start_ = step_;
}

void Network::set_conditions(const Conditions& conditions) {
  if (conditions.plasticity != conditions_.plasticity ||
      conditions.pruning != conditions_.pruning) {
    settle_early();
  }
  for (const auto& block : blocks_) {
    for (const auto& store : block->stores) store->set_conditions(conditions);
    block->units.set_conditions(conditions);
  }
  conditions_ = conditions;
}

void Network::set_unit_model(const UnitModel& unit_model) {
  unit_model.table.check(unit_count());
  for (const auto& block : blocks_) block->units.set_model(unit_model);
}

void Network::set_rule(const std::string& group, const StoreKind& kind) {
  const std::vector<std::size_t> indices = projections_in(group);
  require(indices.size() == 1 && kind.retune != nullptr, "only a plastic group has a rule");
  settle_early();
  for (const auto& block : blocks_) {
    kind.retune(*block->stores[indices[0]]);
    block->stores[indices[0]]->set_conditions(conditions_);
  }
  projections_[indices[0]].projection.store = kind;
}

void Network::set_potentials(std::span<const Unit> units, std::span<const float> potentials) {
  require_units(units);
  require(units.size() == potentials.size(), "each unit needs a potential");
  for (std::size_t index = 0; index < units.size(); ++index) {
    block_of(units[index]).units.set_potential(units[index], potentials[index], step_);
  }
}

void Network::shift_potentials(std::span<const float> shifts) {
  require(shifts.size() == unit_count(), "each unit needs a shift");
  for (const auto& block : blocks_) block->units.shift_potentials(shifts);
}

void Network::set_thresholds(std::span<const Unit> units, std::span<const float> thresholds) {
  require_units(units);
  require(units.size() == thresholds.size() &&
              std::ranges::all_of(thresholds, [](float threshold) { return threshold > 0; }),
          "each unit needs a threshold above rest");
  for (const auto& block : blocks_) block->units.set_thresholds(units, thresholds);
  thresholds_were_set_ = true;
}

}  // namespace stdpnet

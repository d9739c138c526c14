#pragma once

#include "engine/synapses/levels/history.hpp"
#include "engine/synapses/levels/kernels.hpp"
#include "engine/synapses/plastic.hpp"
#include "model/rules/levels.hpp"

namespace stdpnet {

// The fast path for the level rule. A vector kernel updates whole rows by the closed form that
// kernels.hpp derives. It never moves a level: the few synapses that might are replayed through the
// rule itself, as the generic path does with all of them.
class LevelSynapses final : public PlasticSynapses<model::LastSpikeTrace> {
 public:
  LevelSynapses(const Site& site, const model::LevelRule& rule);

  std::unique_ptr<Store> copy() const override { return std::make_unique<LevelSynapses>(*this); }

  void retune(const model::LevelRule& rule);
  void set_conditions(const Conditions& conditions) override;
  void transmit(const Traffic& traffic) override;

 private:
  void catch_up(PlasticArrays arrays, RowList<Row> list, int tick, Tally& tally) override;
  void restart_targets(int tick) override;
  void save_target(Unit unit, NetworkState& state, RuleMemory& memory) const override;
  void restore_target(Unit unit, const NetworkState& state, const RuleMemory& memory) override;

  void deliver_unchanged(Count* counts);
  void run(const RowUpdate& update, RowList<Row> list, Tally& tally);
  std::size_t run_batch(const RowUpdate& update, RowList<Row> list, Tally& tally);

  const LevelKernels& kernels_;
  model::LevelRule rule_;
  RowContext context_;
  SpikeHistory history_;
};

inline StoreKind level_store(const model::LevelRule& rule) {
  return plastic_kind<LevelSynapses>(rule);
}

}  // namespace stdpnet

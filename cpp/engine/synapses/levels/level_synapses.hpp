#pragma once

#include "engine/synapses/levels/history.hpp"
#include "engine/synapses/levels/kernels.hpp"
#include "engine/synapses/plastic.hpp"
#include "model/rules/levels.hpp"

namespace stdpnet {

// The fast path for the level rule. A vector kernel updates whole rows by the closed form that
// kernels.hpp derives. It never moves a level: the few synapses that might are replayed through the
// rule itself, as the generic path does with all of them.
class LevelSynapses final : public PlasticSynapses {
 public:
  LevelSynapses(const Site& site, const model::LevelRule& rule, bool log_prunings);

  std::unique_ptr<Store> copy() const override { return std::make_unique<LevelSynapses>(*this); }

  void prepare(std::span<const Unit> arrived, int tick) override;
  void transmit(const Traffic& traffic) override;
  void save(NetworkState& state) const override;

 private:
  void set_pruning(bool pruning) override { rule_.pruning = pruning; }
  void catch_up(Unit source, PlasticRow row, PlasticArrays arrays, int tick, Tally& tally) override;
  void catch_up_all(int tick) override;
  void restart_history(int tick) override;
  void restore_history(const NetworkState& state) override;

  void deliver_unchanged(Count* counts);

  // The rows are a list for the kernel, with one of the `sources` each. It uses them up.
  void run(const RowUpdate& update, PlasticRow* rows, std::span<const Unit> sources, Tally& tally);
  std::size_t run_batch(const RowUpdate& update, std::span<const PlasticRow> rows,
                        const Unit* sources, Tally& tally);

  const LevelKernels& kernels_;
  model::LevelRule rule_;
  RowContext context_;
  SpikeHistory history_;

  // The sources that fire in this step and have synapses, and their rows as they stood.
  Buffer<Unit> busy_sources_;
  Buffer<PlasticRow> busy_rows_;
  std::size_t busy_count_ = 0;
};

inline StoreKind level_store(const model::LevelRule& rule, bool log_prunings) {
  return {
      [=](const Site& site) { return std::make_unique<LevelSynapses>(site, rule, log_prunings); }};
}

}  // namespace stdpnet

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/synapses/dense.hpp"
#include "engine/synapses/listed.hpp"
#include "engine/synapses/sparse.hpp"
#include "engine/synapses/store.hpp"

namespace stdpnet {

// Synapses that stay at A = 1, and have one delay. Each source's row is sparse or dense. Its places
// count from the first of the target population, which keeps the dense rows short.
class FixedSynapses final : public Store {
 public:
  explicit FixedSynapses(const Site& site);

  std::unique_ptr<Store> copy() const override { return std::make_unique<FixedSynapses>(*this); }

  void add(const Synapses& synapses) override;
  std::size_t sources() const override { return rows_.size(); }
  void read(Unit source, int tick, Synapses& out) override;
  void lose_sources(std::span<const Unit> sources, int tick) override;

  void prepare(const SpikeList& arrived, int tick) override;
  void transmit(const Traffic& traffic) override;

 private:
  enum Kind { kEmpty, kSparse, kDense };

  struct Row {
    std::uint64_t kind : 8;
    std::uint64_t start : 56;  // In `sparse_` or `dense_`.
  };

  Row add_row(std::span<const Place> places);

  std::shared_ptr<const Places> places_;
  PlaceRange targets_;
  DenseRows dense_;
  SparseRows sparse_;
  Buffer<Row> rows_;

  // Room to sort one row by the type of its targets.
  Buffer<Place> excitatory_;
  Buffer<Place> inhibitory_;

  // The starts of the rows that fire in this step.
  Buffer<std::uint64_t> firing_dense_;
  Buffer<std::uint64_t> firing_sparse_;
  std::size_t dense_count_ = 0;
  std::size_t sparse_count_ = 0;
};

inline StoreKind fixed_store() {
  return {[](const Site& site) -> std::unique_ptr<Store> {
    if (site.delays.vary()) return std::make_unique<ListedSynapses<Count>>(site);
    return std::make_unique<FixedSynapses>(site);
  }};
}

}  // namespace stdpnet

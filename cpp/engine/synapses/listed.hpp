#pragma once

#include <type_traits>
#include <utility>

#include "engine/synapses/store.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// Synapses that do not change, but have delays or weights of their own. The `Amount` that each
// delivers is a Count of 1, or its weight in mV.
//
// Since the weights are known beforehand, a spike is sent through its whole row as it arrives. The
// amounts wait in a ring, which has a slot for each lag with an entry for each target.
template <class Amount>
class ListedSynapses final : public Store {
 public:
  explicit ListedSynapses(const Site& site)
      : places_(site.places),
        targets_(places_->range_of(site.target)),
        delays_(site.delays),
        ring_(delays_.vary() ? (delays_.spread() + std::size_t{1}) * targets_.count() : 0) {
    require(ring_.size() < 1u << 31, "too many units for delays that differ");
  }

  std::unique_ptr<Store> copy() const override { return std::make_unique<ListedSynapses>(*this); }

  void add(const Synapses& synapses) override {
    require(!kWeighted || synapses.weights.size() == synapses.targets.size(),
            "every synapse needs a weight");
    const UnitRange units = places_->units();
    for (std::size_t row = 0; row < synapses.size(); ++row) {
      const auto own = synapses.within(row, units.first, units.end());
      rows_.push_back({.start = entries_.size(), .count = own.size()});
      require(rows_.back().count == own.size(), "a unit has too many synapses");
      for (const Unit& target : own) {
        const std::size_t index = &target - synapses.targets.data();
        const Place slot = delays_.lag_in(synapses, index) * targets_.count();
        entries_.push_back(slot + places_->of(target) - targets_.first);
        if constexpr (kWeighted) weights_.push_back(synapses.weights[index]);
      }
    }
  }

  std::size_t sources() const override { return rows_.size(); }

  void lose_sources(std::span<const Unit> sources, int) override {
    for (const Unit source : sources) rows_[source].count = 0;
  }

  bool holds(Unit source, Place target) const override {
    bool found = false;
    for_each(source, [&](std::uint32_t entry, Amount) {
      found |= targets_.first + entry % targets_.count() == target;
    });
    return found;
  }

  void read(Unit source, int, Synapses& out) override {
    for_each(source, [&](std::uint32_t entry, Amount amount) {
      out.targets.push_back(places_->unit_at(targets_.first + entry % targets_.count()));
      if (delays_.vary()) out.delays.push_back(delays_.least + entry / targets_.count());
      if constexpr (kWeighted) out.weights.push_back(amount);
    });
  }

  bool gives_weighted_input() const override { return kWeighted; }

  void prepare(const SpikeList& arrived, int) override {
    constexpr std::size_t kInALine = 16;
    for (const Unit source : arrived) {
      const std::size_t first = rows_[source].start,
                        end = first + std::min<std::size_t>(rows_[source].count, 4 * kInALine);
      for (std::size_t index = first; index < end; index += kInALine) {
        __builtin_prefetch(&entries_[index]);
      }
    }
  }

  void transmit(const Traffic& traffic) override {
    Amount* const input = channel_of(traffic) + targets_.first;
    if (delays_.vary()) {
      send(traffic.arrived);
      Amount* const due = ring_.data() + due_;
      for (Place target = 0, count = targets_.count(); target < count; ++target) {
        input[target] += std::exchange(due[target], 0);
      }
      turn_ring();
      return;
    }
    for (const Unit source : traffic.arrived) {
      for_each(source, [=](std::uint32_t entry, Amount amount) { input[entry] += amount; });
    }
  }

  void recall(const InFlight& in_flight) override {
    std::ranges::fill(ring_, 0);
    for (std::size_t age = in_flight.size(); age-- > 0;) {
      send(*in_flight[age]);
      std::fill_n(ring_.data() + due_, targets_.count(), 0);
      turn_ring();
    }
  }

 private:
  struct Row {
    std::uint64_t start : 38;
    std::uint64_t count : 26;
  };

  static constexpr bool kWeighted = std::is_floating_point_v<Amount>;

  static Amount* channel_of(const Traffic& traffic) {
    if constexpr (kWeighted) {
      return traffic.weighted;
    } else {
      return traffic.counts;
    }
  }

  template <class Visit>
  void for_each(Unit source, Visit visit) const {
    const std::uint32_t* const entries = entries_.data();
    const float* const weights = weights_.data();
    const Row row = rows_[source];
    for (std::size_t index = row.start, end = index + row.count; index < end; ++index) {
      visit(entries[index], kWeighted ? static_cast<Amount>(weights[index]) : Amount{1});
    }
  }

  void send(const SpikeList& arrived) {
    Amount* const ring = ring_.data();
    const std::uint32_t due = due_, size = static_cast<std::uint32_t>(ring_.size());
    for (const Unit source : arrived) {
      for_each(source, [=](std::uint32_t entry, Amount amount) {
        ring[std::min(due + entry, due + entry - size)] += amount;  // Wraps without a branch.
      });
    }
  }

  void turn_ring() {
    due_ += targets_.count();
    if (due_ == ring_.size()) due_ = 0;
  }

  std::shared_ptr<const Places> places_;
  PlaceRange targets_;
  Delays delays_;
  std::vector<Row> rows_;
  Buffer<std::uint32_t> entries_;  // Where each synapse adds to the ring, if its first slot is due.
  Buffer<float> weights_;
  std::vector<Amount> ring_;
  std::uint32_t due_ = 0;
};

inline StoreKind weighted_store() {
  return {[](const Site& site) { return std::make_unique<ListedSynapses<float>>(site); }};
}

}  // namespace stdpnet

#pragma once

#include "engine/synapses/store.hpp"

namespace stdpnet {

// Synapses that do not change, each with a weight of its own in mV.
class WeightedSynapses final : public Store {
 public:
  explicit WeightedSynapses(const Site& site) : places_(site.places) {}

  std::unique_ptr<Store> copy() const override { return std::make_unique<WeightedSynapses>(*this); }

  void add(const Synapses& synapses) override {
    require(synapses.weights.size() == synapses.targets.size(), "every synapse needs a weight");
    const UnitRange units = places_->units();
    for (std::size_t row = 0; row < synapses.size(); ++row) {
      for (const Unit& target : synapses.within(row, units.first, units.end())) {
        const float weight = synapses.weights[&target - synapses.targets.data()];
        if (weight == 0) continue;
        rows_.targets.push_back(places_->of(target));
        weights_.push_back(weight);
      }
      rows_.end_row();
    }
  }

  std::size_t sources() const override { return rows_.size(); }

  void read(Unit source, int, Synapses& out) override {
    for_each(source, [&](Place place, float weight) {
      out.targets.push_back(places_->unit_at(place));
      out.weights.push_back(weight);
    });
  }

  bool gives_weighted_input() const override { return true; }

  void transmit(const Traffic& traffic) override {
    for (const Unit source : traffic.arrived) {
      for_each(source, [&](Place place, float weight) { traffic.weighted[place] += weight; });
    }
  }

 private:
  template <class Visit>
  void for_each(Unit source, Visit visit) const {
    const float* weight = weights_.data() + rows_.offsets[source];
    for (const Place place : rows_[source]) visit(place, *weight++);
  }

  std::shared_ptr<const Places> places_;
  Rows rows_;  // Of the targets' places.
  std::vector<float> weights_;
};

inline StoreKind weighted_store() {
  return {[](const Site& site) { return std::make_unique<WeightedSynapses>(site); }};
}

}  // namespace stdpnet

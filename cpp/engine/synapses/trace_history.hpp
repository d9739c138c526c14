#pragma once

#include <algorithm>
#include <vector>

#include "engine/synapses/replay.hpp"

namespace stdpnet {

// The spikes that a block's units have fired in this epoch, each with the traces that it found.
template <model::Rule Rule>
class TraceHistory {
 public:
  using Traces = typename Rule::Traces;

  explicit TraceHistory(Place places) : records_(places) {}

  Traces at_epoch_start(Place place) const { return records_[place].at_epoch_start; }
  Dated<Traces> latest(Place place) const { return records_[place].latest; }
  bool firing(Place place) const { return records_[place].firing; }

  // Calls visit(tick, traces) for the spikes at `tick` or later, oldest first.
  template <class Visit>
  void for_each_spike(Place place, int tick, Visit visit) const {
    const auto& spikes = records_[place].spikes;
    auto spike = std::ranges::lower_bound(spikes, tick, {}, &Dated<Traces>::tick);
    for (; spike != spikes.end(); ++spike) visit(spike->tick, spike->traces);
  }

  // A spike is marked while its step is taken, and pushed afterward.
  void mark_firing(Place place) { records_[place].firing = true; }

  void push(const Rule& rule, Place place, int tick) {
    Record& record = records_[place];
    const Traces found = traces_at(rule, record.latest, tick);
    record.spikes.push_back({found, tick});
    record.latest = {rule.after_spike(found), tick + 1};
    record.firing = false;
  }

  // Forgets the unit's spikes.
  void restart(Place place, Traces traces) {
    Record& record = records_[place];
    record.at_epoch_start = traces;
    record.latest = {traces, 0};
    record.spikes.clear();
  }

 private:
  struct Record {
    Traces at_epoch_start{};
    Dated<Traces> latest{};
    bool firing = false;
    std::vector<Dated<Traces>> spikes;
  };

  std::vector<Record> records_;
};

}  // namespace stdpnet

#pragma once

#include <algorithm>
#include <vector>

#include "engine/synapses/replay.hpp"

namespace stdpnet {

// The spikes that a block's units have fired in this epoch, each with the trace that it found.
template <model::Trace Trace>
class TraceHistory {
 public:
  using Value = typename Trace::Value;

  TraceHistory(const Trace& trace, Place places) : trace_(trace), records_(places) {}

  void set_trace(const Trace& trace) { trace_ = trace; }

  Value at_epoch_start(Place place) const { return records_[place].at_epoch_start; }
  Dated<Value> latest(Place place) const { return records_[place].latest; }
  bool firing(Place place) const { return records_[place].firing; }

  // Calls visit(tick, trace) for the spikes at `tick` or later, oldest first.
  template <class Visit>
  void for_each_spike(Place place, int tick, Visit visit) const {
    const auto& spikes = records_[place].spikes;
    auto spike = std::ranges::lower_bound(spikes, tick, {}, &Dated<Value>::tick);
    for (; spike != spikes.end(); ++spike) visit(spike->tick, spike->trace);
  }

  // A spike is marked while its step is taken, and pushed afterward.
  void mark_firing(Place place) { records_[place].firing = true; }

  void push(Place place, int tick) {
    Record& record = records_[place];
    const Value found = trace_at(trace_, record.latest, tick);
    record.spikes.push_back({found, tick});
    record.latest = {trace_.after_spike(found), tick + 1};
    record.firing = false;
  }

  // Forgets the unit's spikes.
  void restart(Place place, Value trace) {
    Record& record = records_[place];
    record.at_epoch_start = trace;
    record.latest = {trace, 0};
    record.spikes.clear();
  }

 private:
  struct Record {
    Value at_epoch_start{};
    Dated<Value> latest{};
    bool firing = false;
    std::vector<Dated<Value>> spikes;
  };

  Trace trace_;
  std::vector<Record> records_;
};

}  // namespace stdpnet

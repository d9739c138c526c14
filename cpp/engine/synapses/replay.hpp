#pragma once

// Takes one synapse through the steps that it has missed, spike by spike, under any rule.

#include "engine/places.hpp"
#include "model/rule.hpp"

namespace stdpnet {

// A unit's trace as it stood at a tick. The unit has not fired since.
template <class Value>
struct Dated {
  Value trace;
  int tick;
};

template <model::Trace Trace>
typename Trace::Value trace_at(const Trace& kind, Dated<typename Trace::Value> dated, int tick) {
  return kind.after_rest(dated.trace, tick - dated.tick);
}

struct Replayed {
  model::Synapse synapse;
  model::Synapse at_spike;  // As the source's spike found it.
  int last_tick;            // Where the replay ended: if pruned, its first tick at level 0.
};

// Goes from the tick of the source's trace to `until`, and through that step too if the source
// `fires`. The history of the targets offers:
//
//   for_each_spike(place, tick, visit)  calls visit(tick, trace) from that tick on, oldest first
//   latest(place)                       its dated trace
//   firing(place)                       whether it fires at `until`
template <model::Rule Rule, class History>
Replayed replay(const Rule& rule, const History& history, model::Synapse synapse,
                Dated<typename model::SourceTrace<Rule>::Value> source, Place target, int until,
                bool fires) {
  int tick = source.tick;
  const auto survives_to = [&](int later) {
    if (synapse.level > 0) tick += rule.on_rest(synapse, later - tick);
    return synapse.level > 0;
  };

  history.for_each_spike(target, source.tick, [&](int spike, auto trace) {
    if (!survives_to(spike)) return;
    rule.on_spike(synapse, {false, trace_at(rule.source, source, spike)}, {true, trace});
    ++tick;
  });
  if (!survives_to(until) || !fires) return {synapse, synapse, tick};

  const model::Synapse at_spike = synapse;
  rule.on_spike(synapse, {true, trace_at(rule.source, source, until)},
                {history.firing(target), trace_at(rule.target, history.latest(target), until)});
  return {synapse, at_spike, until + 1};
}

}  // namespace stdpnet

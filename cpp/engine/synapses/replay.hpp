#pragma once

// Takes one synapse through the steps that it has missed, spike by spike, under any rule.

#include "engine/places.hpp"
#include "model/rule.hpp"

namespace stdpnet {

// A unit's traces as they stood at a tick. The unit has not fired since.
template <class Traces>
struct Dated {
  Traces traces;
  int tick;
};

template <model::Rule Rule>
typename Rule::Traces traces_at(const Rule& rule, Dated<typename Rule::Traces> dated, int tick) {
  return rule.after_rest(dated.traces, tick - dated.tick);
}

struct Replayed {
  model::Synapse synapse;
  model::Synapse at_spike;  // As the source's spike found it.
  int last_tick;            // Where the replay ended: if pruned, its first tick at level 0.
};

// Goes from the tick of the source's traces to `until`, and through that step too if the source
// `fires`. The history of the targets offers:
//
//   for_each_spike(place, tick, visit)  calls visit(tick, traces) from that tick on, oldest first
//   latest(place)                       its dated traces
//   firing(place)                       whether it fires at `until`
template <model::Rule Rule, class History>
Replayed replay(const Rule& rule, const History& history, model::Synapse synapse,
                Dated<typename Rule::Traces> source, Place target, int until, bool fires) {
  int tick = source.tick;
  const auto survives_to = [&](int later) {
    if (synapse.level > 0) tick += rule.on_rest(synapse, later - tick);
    return synapse.level > 0;
  };

  history.for_each_spike(target, source.tick, [&](int spike, typename Rule::Traces traces) {
    if (!survives_to(spike)) return;
    rule.on_spike(synapse, {false, traces_at(rule, source, spike)}, {true, traces});
    ++tick;
  });
  if (!survives_to(until) || !fires) return {synapse, synapse, tick};

  const model::Synapse at_spike = synapse;
  rule.on_spike(synapse, {true, traces_at(rule, source, until)},
                {history.firing(target), traces_at(rule, history.latest(target), until)});
  return {synapse, at_spike, until + 1};
}

}  // namespace stdpnet

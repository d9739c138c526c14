#pragma once

// The level rule, from Iglesias's talk, for a synapse from unit j to unit i.
//
//   L_ji(t + 1) = L_ji(t) k_act + S_i(t) M_j(t) - S_j(t) M_i(t)
//
// Then the level moves, as in bands.hpp. M is in trace.hpp. Each end has its own decay and peak.
//
// engine/synapses/levels/ accelerates this rule with a closed form. It follows the constants and
// the bands here, but assumes the shape of the equation. After changing that shape, run the rule
// on `generic_store`: tests/test_rules.py fails for as long as the two disagree.

#include <algorithm>

#include "model/bands.hpp"
#include "model/rule.hpp"
#include "model/trace.hpp"

namespace stdpnet::model {

// What one step's spikes add to L. A `Value` is one number, or a vector of them.
template <class Value>
Value change_of_L(Value S_j, Value M_j, Value S_i, Value M_i) {
  return S_i * M_j - S_j * M_i;
}

struct LevelRule {
  LastSpikeTrace source;  // M_j
  LastSpikeTrace target;  // M_i
  Decay k_act;
  Bands bands;
  bool pruning = true;

  double first_value(int level) const { return bands.middle(level); }

  std::uint32_t weight(Synapse synapse) const { return activation_of(synapse.level); }

  // L(t + 1)
  double next_L(double L, End<float> j, End<float> i) const {
    return L * k_act.over(1) + change_of_L<double>(j.fires, j.trace, i.fires, i.trace);
  }

  void on_spike(Synapse& synapse, End<float> j, End<float> i) const {
    synapse.value = next_L(synapse.value, j, i);
    move_level(synapse, bands, pruning);
  }

  int on_rest(Synapse& synapse, int steps) const {
    // L only decays, so the steps can be taken at once unless the level falls on the way.
    const double decayed = synapse.value * k_act.over(steps);
    const double lower = bands.lower_edge<float>(synapse.level);
    if (decayed >= lower || !can_fall(synapse.level, pruning)) {
      synapse.value = std::max(decayed, lower);
      return steps;
    }
    const End<float> silent{};
    int taken = 0;
    for (; taken < steps && synapse.level > 0; ++taken) on_spike(synapse, silent, silent);
    return taken;
  }
};

}  // namespace stdpnet::model

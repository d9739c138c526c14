#include "engine/rule.hpp"

#include <cmath>

namespace stdpnet {
namespace {

// exp(offset + rate * n). Negligible factors become zero, since denormal products are slow.
Powers powers(double rate, double offset) {
  const auto entry = [](double exponent) {
    return exponent < -34 ? 0.0f : static_cast<float>(std::exp(exponent));
  };
  Powers table;
  for (int n = 0; n < 16; ++n) {
    table.high[n] = entry(rate * 16 * n);
    table.low[n] = entry(offset + rate * n);
  }
  return table;
}

}  // namespace

Rule::Rule(const Parameters& parameters, const SpikeHistory& history, Unit units)
    : history_(history), trace_max_(static_cast<float>(parameters.trace_max)) {
  const double act_rate = 1 / parameters.tau_act, syn_rate = 1 / parameters.tau_syn;
  for (int n = 0; n < 256; ++n) {
    decay_[n] = std::exp(-act_rate * n);
    trace_decay_[n] = std::exp(-syn_rate * n);
  }
  for (int n = 0; n < 16; ++n) {
    context_.loss.high[n] = static_cast<float>(1 - decay_[16 * n]);
    context_.loss.low[n] = static_cast<float>(1 - decay_[n]);
  }
  context_.growth = powers(act_rate, 0);
  context_.trace_decay = powers(-syn_rate, 0);
  context_.gain = powers(act_rate - syn_rate, syn_rate);
  context_.band_width = static_cast<float>(parameters.band_width);
  context_.band_spacing = static_cast<float>(parameters.band_spacing);
  set_conditions({});
  context_.history = history.records();
  context_.plane_size = units;
}

void Rule::move_level(Synapse& synapse) const {
  if (synapse.value > upper_edge(synapse.level)) {
    synapse.value = synapse.level == kTopLevel ? upper_edge(kTopLevel) : middle(++synapse.level);
  } else if (synapse.value < lower_edge(synapse.level)) {
    synapse.value =
        synapse.level == lowest_level() ? lower_edge(synapse.level) : middle(--synapse.level);
  }
}

// L(t + 1) = L(t) k_act + S_i(t) M_j(t) - S_j(t) M_i(t)
void Rule::step(Synapse& synapse, double change) const {
  synapse.value = synapse.value * decay_[1] + change;
  move_level(synapse);
}

// Steps without spikes. Returns the tick reached, which is early if the synapse is pruned.
int Rule::drift(Synapse& synapse, int from, int until) const {
  const double decayed = synapse.value * decay_[until - from];
  if (decayed >= lower_edge(synapse.level) || synapse.level == lowest_level()) {
    synapse.value = std::max(decayed, lower_edge(synapse.level));
    return until;
  }
  for (; from < until && synapse.level > 0; ++from) step(synapse, 0);
  return from;
}

Rule::Outcome Rule::replay(Synapse synapse, Trace source, Unit target, int until,
                           bool fires) const {
  SpikeHistory::Stamps stamps;
  int tick = source.tick;
  for (int spike = history_.since(target, source.tick, stamps); spike-- > 0; ++tick) {
    tick = drift(synapse, tick, stamps[spike] - 1);
    if (synapse.level == 0) return {synapse, 0, tick};
    step(synapse, trace_at(source, tick));
    if (synapse.level == 0) return {synapse, 0, tick + 1};
  }
  tick = drift(synapse, tick, until);

  const int level_at_spike = synapse.level;
  if (fires && synapse.level > 0) {
    const double potentiation = history_.firing(target) ? trace_at(source, tick) : 0;
    step(synapse, potentiation - trace_at(history_.trace(target), tick++));
  }
  return {synapse, level_at_spike, tick};
}

}  // namespace stdpnet

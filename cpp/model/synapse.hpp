#pragma once

// What a synapse from unit j to unit i transmits.
//
//   w_ji(t + 1) = S_j(t) A_ji(t) P[q_j, q_i]
//
// A is the synapse's activation, which is 1 if it is fixed, and q is a unit's type.

namespace stdpnet::model {

// w takes one step and V another, so a spike at t reaches its target's V at t + 2. A longer delay
// is axonal: with d steps, the synapse and its rule see the source's spike d - 2 steps late.
constexpr int kDelay = 2;
constexpr int kLongestDelay = 64;

// P, in mV for A = 1, by the type of the source and then of the target.
struct Psps {
  double ee;
  double ei;
  double ie;
  double ii;

  double from_excitatory(bool onto_inhibitory) const { return onto_inhibitory ? ei : ee; }
  double from_inhibitory(bool onto_inhibitory) const { return onto_inhibitory ? ii : ie; }
};

// The sum of w onto a unit. P is the same for all sources of one type, so it is enough to know
// the sum of S A over each type.
template <class Value>
Value synaptic_input(Value excitatory_SA, Value excitatory_P, Value inhibitory_SA,
                     Value inhibitory_P) {
  return excitatory_SA * excitatory_P + inhibitory_SA * inhibitory_P;
}

}  // namespace stdpnet::model

#pragma once

// The field potential at an electrode, from the synaptic input that reaches V in this step.
//
//   field(t) = sum over the living units i of g_i * (sum over j of w_ji(t - 1))
//
// g is the electrode's sensitivity to each unit, and at most 1.

namespace stdpnet::model {

// One unit's term. Adding and subtracting a constant rounds it to a multiple of 2^-17 mV. Such
// terms add up exactly as doubles, so neither threads nor vectors can change a bit of the field.
template <class Value>
Value field_term(Value g, Value input) {
  constexpr float kRounder = 192;
  return (g * input + kRounder) - kRounder;
}

}  // namespace stdpnet::model

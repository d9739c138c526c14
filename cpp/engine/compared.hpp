#pragma once

// For kernels only: see simd.hpp.

#include "support/simd.hpp"

namespace stdpnet::simd {
namespace {

// Makes a comparison in one of the model's functions give a Mask. Comparing bare vectors gives
// another vector, which under AVX-512 is slower and of another type.
template <class Vector>
struct Compared {
  Vector lanes;
};

inline Mask operator>=(Compared<Floats> a, Compared<Floats> b) {
  return not_less(a.lanes, b.lanes);
}
inline Mask operator<(Compared<Ints> a, int b) { return less(a.lanes, Ints{} + b); }
inline Mask operator>(Compared<Ints> a, int b) { return less(Ints{} + b, a.lanes); }

}  // namespace
}  // namespace stdpnet::simd

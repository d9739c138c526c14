#pragma once

// Counts held in bit planes: plane p has bit p of every column's count. One vector then counts 32
// times as many columns as it has lanes, for a few instructions a row. For kernels only: see
// simd.hpp.

#include "support/simd.hpp"

namespace stdpnet::simd {
namespace {

// Adds two bits to `sum`, and returns the carry.
[[gnu::always_inline]] inline Words add_two(Words& sum, Words a, Words b) {
  sum = parity(sum, a, b);
  return carry_of(a, b, sum);
}

// Adds row(0) ... row(7). They meet each other before they meet the planes, so that one call can
// overlap the next in time.
template <unsigned kPlanes, class Row>
[[gnu::always_inline]] inline void add_eight(Words (&planes)[kPlanes], Row row) {
  Words ones = row(0), more_ones = row(1);
  Words twos = add_two(ones, row(2), row(3));
  const Words more_twos = add_two(more_ones, row(4), row(5));
  const Words fours = add_two(twos, more_twos, add_two(ones, more_ones, row(6)));
  const Words more_fours = add_two(planes[1], twos, add_two(planes[0], ones, row(7)));
  Words carry = add_two(planes[2], fours, more_fours);
#pragma GCC unroll 32
  for (unsigned plane = 3; plane < kPlanes; ++plane) {
    planes[plane] ^= carry;
    carry &= ~planes[plane];
  }
}

// Turns eight planes into counts. Afterward, byte k of planes[n] is the count of bit 8 k + n.
[[gnu::always_inline]] inline void planes_to_bytes(Words (&planes)[8]) {
  // This transposes 8 x 8 bits, by swapping the off-diagonal squares of side 1, 2 and 4.
  const auto swap_squares = [&](unsigned side, std::uint32_t low_columns) {
#pragma GCC unroll 8
    for (unsigned plane = 0; plane < 8; ++plane) {
      if (plane & side) continue;
      const Words differing = (planes[plane] >> side ^ planes[plane + side]) & low_columns;
      planes[plane + side] ^= differing;
      planes[plane] ^= differing << side;
    }
  };
  swap_squares(1, 0x55555555);
  swap_squares(2, 0x33333333);
  swap_squares(4, 0x0f0f0f0f);
}

}  // namespace
}  // namespace stdpnet::simd

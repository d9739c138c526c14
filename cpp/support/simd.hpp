#pragma once

// The few vector operations that compilers' vector types lack, for the instruction set that the
// including file is compiled for. Everything has internal linkage and avoids library functions:
// otherwise the linker could hand an AVX-512 copy of a function to the baseline code.

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include <cstddef>
#include <cstdint>
#include <utility>

#include "support/small_table.hpp"

namespace stdpnet::simd {
namespace {

#if defined(__AVX512F__)
constexpr unsigned kLanes = 16;
#elif defined(__AVX2__)
constexpr unsigned kLanes = 8;
#else
constexpr unsigned kLanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = std::int32_t __attribute__((vector_size(4 * kLanes)));
using Words = std::uint32_t __attribute__((vector_size(4 * kLanes)));
using Halves = std::uint16_t __attribute__((vector_size(4 * kLanes)));
using Bytes = std::uint8_t __attribute__((vector_size(4 * kLanes)));
using Doubles = double __attribute__((vector_size(4 * kLanes)));
using Quad = float __attribute__((vector_size(16)));

template <class Vector>
inline Vector load(const void* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
inline void store(void* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

inline Floats splat(float value) { return value - Floats{}; }

inline Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

// The lower lanes, or the upper ones.
template <int kHalf>
inline Doubles half_to_doubles(Floats values) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtps_pd(0xff, _mm512_maskz_extractf32x8_ps(0xff, values, kHalf));
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(_mm256_extractf128_ps(values, kHalf));
#else
  return Doubles{values[2 * kHalf], values[2 * kHalf + 1]};
#endif
}

// One 16-bit number for each lane.
inline Ints load_widened(const std::uint16_t* from) {
#if defined(__AVX512F__)
  return (Ints)_mm512_maskz_cvtepu16_epi32(0xffff, load<__m256i>(from));
#elif defined(__AVX2__)
  return (Ints)_mm256_cvtepu16_epi32(load<__m128i>(from));
#else
  using Narrow = std::uint16_t __attribute__((vector_size(2 * kLanes)));
  return __builtin_convertvector(load<Narrow>(from), Ints);
#endif
}

// Byte by byte, stopping at zero.
inline Words subtract_bytes(Words a, Words b) {
#if defined(__AVX512F__)
  return (Words)_mm512_subs_epu8((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
  return (Words)_mm256_subs_epu8((__m256i)a, (__m256i)b);
#else
  const auto from = (Bytes)a, taken = (Bytes)b;
  return (Words)((from > taken ? from : taken) - taken);
#endif
}

inline Ints lane_numbers() {
  static constexpr std::int32_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load<Ints>(kNumbers);
}

#if defined(__AVX512F__)

using Mask = __mmask16;

// The zero-masked forms spare GCC 12's false alarms about the plain ones' undefined operand.
constexpr Mask kAll = 0xffff;

inline Mask less(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
inline Mask not_less(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_NLT_UQ); }
inline Mask less(Ints a, Ints b) { return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b); }
inline Mask any_of(Words words, std::uint32_t set) {
  return _mm512_test_epi32_mask((__m512i)words, (__m512i)(Words{} + set));
}
inline unsigned bits(Mask mask) { return mask; }
inline Floats select(Mask mask, Floats a, Floats b) { return _mm512_mask_blend_ps(mask, b, a); }
inline Floats min(Floats a, Floats b) { return _mm512_maskz_min_ps(kAll, a, b); }
inline Floats max(Floats a, Floats b) { return _mm512_maskz_max_ps(kAll, a, b); }
inline void store_where(Mask mask, float* to, Floats values) {
  _mm512_mask_storeu_ps(to, mask, values);
}

// Sets the bits of `value` in each lane whose own bit is set in `lanes`.
inline Words set_where(unsigned lanes, Words words, std::uint32_t value) {
  return (Words)_mm512_mask_or_epi32((__m512i)words, static_cast<Mask>(lanes), (__m512i)words,
                                     (__m512i)(Words{} + value));
}

// Bit by bit, the low and the high bit of a + b + c.
inline Words parity(Words a, Words b, Words c) {
  return (Words)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, (__m512i)c, 0x96);
}
inline Words majority(Words a, Words b, Words c) {
  return (Words)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, (__m512i)c, 0xe8);
}
// majority(a, b, c) from parity(a, b, c), so that neither instruction needs a copy of its operand.
inline Words carry_of(Words a, Words b, Words sum) {
  return (Words)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, (__m512i)sum, 0xd4);
}

// table[index % 16]
inline Floats lookup(const float* table, Ints index) {
  return _mm512_maskz_permutexvar_ps(kAll, (__m512i)index, load<Floats>(table));
}

#else

using Mask = Ints;

inline Mask less(Floats a, Floats b) { return a < b; }
inline Mask less(Ints a, Ints b) { return a < b; }
inline Mask any_of(Words words, std::uint32_t set) { return (words & set) != 0; }
inline Floats select(Mask mask, Floats a, Floats b) { return mask ? a : b; }
inline void store_where(Mask mask, float* to, Floats values) {
  store(to, select(mask, values, load<Floats>(to)));
}
inline Words set_where(unsigned lanes, Words words, std::uint32_t value) {
  const Words own_bit = (Words{} + 1) << (Words)lane_numbers();
  return words | ((Words)((own_bit & lanes) == own_bit) & value);
}
inline Words parity(Words a, Words b, Words c) { return a ^ b ^ c; }
inline Words majority(Words a, Words b, Words c) { return (a & b) | ((a ^ b) & c); }
inline Words carry_of(Words a, Words b, Words sum) { return (a & b) | ((a ^ b) & ~sum); }

#if defined(__AVX2__)

inline Mask not_less(Floats a, Floats b) { return (Mask)_mm256_cmp_ps(a, b, _CMP_NLT_UQ); }
inline Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
inline Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
inline unsigned bits(Mask mask) { return _mm256_movemask_ps((Floats)mask); }

inline Floats lookup(const float* table, Ints index) {
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(load<Floats>(table), (__m256i)index),
                          _mm256_permutevar8x32_ps(load<Floats>(table + 8), (__m256i)index),
                          (Floats)((Words)index << 28));
}

#else

inline Mask not_less(Floats a, Floats b) { return ~less(a, b); }
inline Floats min(Floats a, Floats b) { return a < b ? a : b; }
inline Floats max(Floats a, Floats b) { return a > b ? a : b; }

inline unsigned bits(Mask mask) {
#ifdef __SSE2__
  return _mm_movemask_ps((Floats)mask);
#else
  return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}

inline Floats lookup(const float* table, Ints index) {
  index &= 15;
  return Floats{table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

#endif
#endif

// One vector for each of the four bytes of a word.
struct ByByte {
  Floats of[4];
};

#if defined(__AVX2__) && !defined(__AVX512F__)
// Permuting floats is slow here, whereas one byte shuffle serves all 32 indices. So each byte of
// the floats is looked up on its own, and the results are zipped together. An index of 255 gives 0.
[[gnu::always_inline]] inline ByByte lookup_bytes(const SmallTable& table, Words indices) {
  const auto plane = [&](int byte) {
    const __m256i entries = _mm256_broadcastsi128_si256(load<__m128i>(table.planes[byte]));
    return _mm256_shuffle_epi8(entries, (__m256i)indices);
  };
  const __m256i a = plane(0), b = plane(1), c = plane(2), d = plane(3);
  const __m256i ab_low = _mm256_unpacklo_epi8(a, b), ab_high = _mm256_unpackhi_epi8(a, b);
  const __m256i cd_low = _mm256_unpacklo_epi8(c, d), cd_high = _mm256_unpackhi_epi8(c, d);
  return {{(Floats)_mm256_unpacklo_epi16(ab_low, cd_low),
           (Floats)_mm256_unpackhi_epi16(ab_low, cd_low),
           (Floats)_mm256_unpacklo_epi16(ab_high, cd_high),
           (Floats)_mm256_unpackhi_epi16(ab_high, cd_high)}};
}
#endif

// For each byte of each lane, high[byte / 16] * low[byte % 16]. If `kSkipsZero`, a byte of 0 gives
// 0.
template <bool kSkipsZero>
[[gnu::always_inline]] inline ByByte product_by_byte(const SmallTable& high, const SmallTable& low,
                                                     Words bytes) {
  ByByte products;
#if defined(__AVX2__) && !defined(__AVX512F__)
  const __m256i by_place = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
  const auto placed = (Words)_mm256_shuffle_epi8((__m256i)bytes, by_place);
  const Words skipped = kSkipsZero ? (Words)((Bytes)placed == 0) : Words{};
  const ByByte highs = lookup_bytes(high, placed >> 4 & 0x0f0f0f0f);
  const ByByte lows = lookup_bytes(low, (placed & 0x0f0f0f0f) | skipped);
#pragma GCC unroll 4
  for (int byte = 0; byte < 4; ++byte) products.of[byte] = highs.of[byte] * lows.of[byte];
#else
#pragma GCC unroll 4
  for (int byte = 0; byte < 4; ++byte) {
    const auto n = (Ints)(bytes >> 8 * byte);
    const Floats product = lookup(high.values, n >> 4) * lookup(low.values, n);
    products.of[byte] =
        kSkipsZero ? select(any_of(bytes, 255u << 8 * byte), product, Floats{}) : product;
  }
#endif
  return products;
}

inline Mask first_lanes(std::size_t count) {
  return less(lane_numbers(), Ints{} + static_cast<int>(count));
}

inline Floats sqrt(Floats values) {
  for (unsigned lane = 0; lane < kLanes; ++lane) values[lane] = __builtin_sqrtf(values[lane]);
  return values;
}

// Within each 128 bits, the even words of a and then those of b, or the odd ones.
template <bool kOdd>
inline Words every_other(Words a, Words b) {
  constexpr int kChoice = kOdd ? 0xdd : 0x88;
#if defined(__AVX512F__)
  return (Words)_mm512_maskz_shuffle_ps(kAll, (Floats)a, (Floats)b, kChoice);
#elif defined(__AVX2__)
  return (Words)_mm256_shuffle_ps((Floats)a, (Floats)b, kChoice);
#else
  constexpr int kFirst = kChoice % 4;
  return Words{a[kFirst], a[kFirst + 2], b[kFirst], b[kFirst + 2]};
#endif
}

// The vector of element(0), element(1) and so on. Hardware gathers are slower.
template <class Vector, class Element>
[[gnu::always_inline]] inline Vector gather(Element element) {
  constexpr std::size_t kCount = sizeof(Vector) / sizeof(element(0));
  return [&]<std::size_t... Lanes>(std::index_sequence<Lanes...>) {
    return Vector{element(Lanes)...};
  }(std::make_index_sequence<kCount>());
}

struct Pairs {
  Words low;
  Words high;
};

// Fetches the two words at `address(lane)` for every lane.
template <class Address>
[[gnu::always_inline]] inline Pairs gather_pairs(Address address) {
  using Longs = std::uint64_t __attribute__((vector_size(4 * kLanes)));
  const auto half_of_each_quad = [&](int first) {
    return (Words)gather<Longs>(
        [&](int pair) { return load<std::uint64_t>(address(first + pair / 2 * 4 + pair % 2)); });
  };
  const Words a = half_of_each_quad(0), b = half_of_each_quad(2);
  return {every_other<false>(a, b), every_other<true>(a, b)};
}

struct Quads {
  Floats of[4];
};

// Fetches the four floats at `address(lane)` for every lane.
template <class Address>
[[gnu::always_inline]] inline Quads gather_quads(Address address) {
  // Each 128 bits of this hold the floats of one lane. Transposing four such puts them in order.
  const auto of_every_fourth = [&](int first) {
    const auto quad = [&](int part) { return load<Quad>(address(first + 4 * part)); };
#if defined(__AVX512F__)
    const auto half = [&](int part) { return _mm256_set_m128(quad(part + 1), quad(part)); };
    return (Words)_mm512_insertf32x8(_mm512_castps256_ps512(half(0)), half(2), 1);
#elif defined(__AVX2__)
    return (Words)_mm256_set_m128(quad(1), quad(0));
#else
    return (Words)quad(0);
#endif
  };
  const Words a = of_every_fourth(0), b = of_every_fourth(1);
  const Words c = of_every_fourth(2), d = of_every_fourth(3);
  const Words even_ab = every_other<false>(a, b), odd_ab = every_other<true>(a, b);
  const Words even_cd = every_other<false>(c, d), odd_cd = every_other<true>(c, d);
  return {{(Floats)every_other<false>(even_ab, even_cd), (Floats)every_other<false>(odd_ab, odd_cd),
           (Floats)every_other<true>(even_ab, even_cd), (Floats)every_other<true>(odd_ab, odd_cd)}};
}

}  // namespace
}  // namespace stdpnet::simd

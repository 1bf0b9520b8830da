// Inversion by Bernstein and Yang's division steps: 600 of them, thirty at a time.
//
// crates/curve/src/field/inverse.rs has the sources.
//
// It costs a fifth of Fermat's power, and mostly in the adder, which the rest of a kernel leaves idle.
#pragma once

#include "residue.cuh"

namespace safegcd {

constexpr int STEPS = 30;
constexpr int ROUNDS = 20;
constexpr u32 LIMB_MASK = (1u << STEPS) - 1;

// Limbs of 30 bits; the last carries the sign.
struct Signed {
  i32 limbs[9];
};

// How thirty steps combine f and g into the new f, or the new g, times 2^30. Two's complement.
struct Row {
  u32 of_f, of_g;
};

INLINE Signed split(const Limbs<8> &value) {
  Signed out;
  UNROLL
  for (int i = 0; i < 9; i++)
    out.limbs[i] = i32(value.bits(STEPS * i) & LIMB_MASK);
  return out;
}

// In two's complement.
INLINE Limbs<9> join(const Signed &value) {
  Limbs<9> out;
  UNROLL
  for (int i = 0; i < 8; i++)
    out[i] = u32(value.limbs[i]) >> 2 * i | u32(value.limbs[i + 1]) << (STEPS - 2 * i);
  out[8] = u32(value.limbs[8] >> 16);
  return out;
}

INLINE void division_steps(u32 &twice_delta, u32 f, u32 g, Row &f_row, Row &g_row) {
  f_row = {1, 0};
  g_row = {0, 1};
  UNROLL
  for (int i = 0; i < STEPS; i++) {
    u32 positive = u32(i32(0 - twice_delta) >> 31), odd = mask_of(g), swap = positive & odd;
    // An odd g gains f, or loses it and then swaps.
    u32 sign = (positive | 1) & odd;
    auto step = [&](u32 &first, u32 &second) {
      u32 old = second;
      second += first * sign;
      first = blend(first, old, swap);
    };
    step(f, g);
    step(f_row.of_f, g_row.of_f);
    step(f_row.of_g, g_row.of_g);
    twice_delta = (twice_delta ^ swap) - swap + 2;
    g >>= 1;
    f_row = {f_row.of_f << 1, f_row.of_g << 1};
  }
}

// (row · (a, b) + multiple · prime) / 2^30, which must be exact.
INLINE Signed combine(Row row, const Signed &a, const Signed &b, i32 multiple, const Signed &prime) {
  Signed out;
  i64 carry = 0;
  UNROLL
  for (int i = 0; i < 9; i++) {
    carry +=
        i64{i32(row.of_f)} * a.limbs[i] + i64{i32(row.of_g)} * b.limbs[i] + i64{multiple} * prime.limbs[i];
    if (i > 0)
      out.limbs[i - 1] = i32(u32(carry) & LIMB_MASK);
    carry >>= STEPS;
  }
  out.limbs[8] = i32(carry);
  return out;
}

} // namespace safegcd

// The inverse, or zero for zero.
template <class M> OUTLINE Residue<M> invert(Residue<M> value) {
  using namespace safegcd;
  const Signed prime = split(M::prime());
  // Invariant: d · value = f · R² and e · value = g · R², so the result is in Montgomery form.
  Signed f = prime, g = split(value.limbs), d{}, e = split(M::radix_squared());
  u32 twice_delta = 1;
  NO_UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    Row f_row, g_row;
    division_steps(twice_delta, u32(f.limbs[0]), u32(g.limbs[0]), f_row, g_row);
    auto modular = [&](Row row) {
      u32 low = row.of_f * u32(d.limbs[0]) + row.of_g * u32(e.limbs[0]);
      return combine(row, d, e, i32(low * M::NEG_INVERSE & LIMB_MASK), prime);
    };
    Signed new_f = combine(f_row, f, g, 0, prime), new_d = modular(f_row);
    g = combine(g_row, f, g, 0, prime);
    e = modular(g_row);
    f = new_f;
    d = new_d;
  }
  // Now f = ±1. Each round added at most P to |d|, so 32P makes ±d positive.
  Limbs<9> offset = multiply<9>(M::prime(), Limbs<1>{{32}}), signed_d = join(d);
  return Residue<M>::from_small_multiple(select(offset + signed_d, offset - signed_d, u32(f.limbs[8] >> 31)));
}

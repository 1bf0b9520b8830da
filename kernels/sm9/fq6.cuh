// Fq6 = Fq2[v] / (v³ − u). From here up values live in local memory, and an output may alias an input.
#pragma once

#include "fq2.cuh"

struct Fq6 {
  Fq2 c[3];
};

OUTLINE void add(Fq6 &out, const Fq6 &a, const Fq6 &b) {
  UNROLL
  for (int i = 0; i < 3; i++)
    out.c[i] = a.c[i] + b.c[i];
}

OUTLINE void sub(Fq6 &out, const Fq6 &a, const Fq6 &b) {
  UNROLL
  for (int i = 0; i < 3; i++)
    out.c[i] = a.c[i] - b.c[i];
}

// a + v · b.
OUTLINE void add_times_v(Fq6 &out, const Fq6 &a, const Fq6 &b) {
  out = {{a.c[0] + b.c[2].times_u(), a.c[1] + b.c[0], a.c[2] + b.c[1]}};
}

// a − v · b.
OUTLINE void sub_times_v(Fq6 &out, const Fq6 &a, const Fq6 &b) {
  out = {{{a.c[0].c0 + b.c[2].c1.doubled(), a.c[0].c1 - b.c[2].c0}, a.c[1] - b.c[0], a.c[2] - b.c[1]}};
}

INLINE void mul_by_v(Fq6 &a) { a = {{a.c[2].times_u(), a.c[0], a.c[1]}}; }

// Negates `a` if the mask is set.
OUTLINE void negate_if(Fq6 &a, u32 mask) {
  NO_UNROLL
  for (Fq2 &coefficient : a.c) {
    Fq2 negated = -coefficient;
    limbs_of(coefficient) = select(limbs_of(coefficient), limbs_of(negated), mask);
  }
}

// A sum of these is the factor by which a product's addend is multiplied.
enum : u32 { TIMES_ONE = 1, TIMES_V = 2, TIMES_V_SQUARED = 4 };

// Reduces coefficient I of `wide` + factor · addend. Joining the top half before the reduction, a term needs
// no reduction of its own, and no pass through memory. There are at most three, of under 2P each.
template <int I> INLINE Fq2 reduce_plus(WideFq2 wide, const Fq6 &addend, u32 factor) {
  Limbs<9> c0 = wide.c0.slice<9>(8), c1 = wide.c1.slice<9>(8);
  UNROLL
  for (int power = 0; power < 3; power++) {
    if (factor >> power & 1) {
      Fq2 term = addend.c[(I + 3 - power) % 3];
      Limbs<9> t0 = term.c0.limbs.slice<9>(), t1 = term.c1.limbs.slice<9>();
      // A term that passes v³ gains u.
      c0 = I >= power ? c0 + t0 : c0 - t1 - t1;
      c1 = c1 + (I >= power ? t1 : t0);
    }
  }
  UNROLL
  for (int i = 0; i < 9; i++)
    wide.c0[8 + i] = c0[i], wide.c1[8 + i] = c1[i];
  return reduce(wide);
}

// a · b + factor · addend, by Karatsuba: six products in Fq2, and three reductions.
OUTLINE void mul_add(Fq6 &out, const Fq6 &a, const Fq6 &b, const Fq6 &addend, u32 factor) {
  auto both = [&](int i, int j) { return mul_wide(a.c[i] + a.c[j], b.c[i] + b.c[j]); };
  WideFq2 v0 = mul_wide(a.c[0], b.c[0]), v1 = mul_wide(a.c[1], b.c[1]), v2 = mul_wide(a.c[2], b.c[2]);
  Fq2 c0 = reduce_plus<0>(v0.plus_u_times(both(1, 2) - v1 - v2), addend, factor);
  Fq2 c1 = reduce_plus<1>((both(0, 1) - v0 - v1).plus_u_times(v2), addend, factor);
  out = {{c0, c1, reduce_plus<2>(both(0, 2) - v0 - v2 + v1, addend, factor)}};
}

INLINE void mul(Fq6 &out, const Fq6 &a, const Fq6 &b) { mul_add(out, a, b, a, 0); }

// a · (b0 + b1·v) + factor · addend: five products in Fq2.
OUTLINE void mul_add_linear(Fq6 &out, const Fq6 &a, const Fq2 &b0, const Fq2 &b1, const Fq6 &addend,
                            u32 factor) {
  WideFq2 v0 = mul_wide(a.c[0], b0), v1 = mul_wide(a.c[1], b1);
  Fq2 c1 = reduce_plus<1>(mul_wide(a.c[0] + a.c[1], b0 + b1) - v0 - v1, addend, factor);
  Fq2 c0 = reduce_plus<0>(v0.plus_u_times(mul_wide(a.c[2], b1)), addend, factor);
  out = {{c0, c1, reduce_plus<2>(v1 + mul_wide(a.c[2], b0), addend, factor)}};
}

INLINE void mul_by_linear(Fq6 &out, const Fq6 &a, const Fq2 &b0, const Fq2 &b1) {
  mul_add_linear(out, a, b0, b1, a, 0);
}

OUTLINE void scale(Fq6 &out, const Fq6 &a, const Fq2 &factor) {
  NO_UNROLL
  for (int i = 0; i < 3; i++)
    out.c[i] = a.c[i] * factor;
}

// The adjugate over the norm.
OUTLINE void invert_in_place(Fq6 &a) {
  const Fq2 &c0 = a.c[0], &c1 = a.c[1], &c2 = a.c[2];
  Fq6 adjugate{
      {c0.squared() - (c1 * c2).times_u(), c2.squared().times_u() - c0 * c1, c1.squared() - c0 * c2}};
  Fq2 norm = c0 * adjugate.c[0] + (c2 * adjugate.c[1] + c1 * adjugate.c[2]).times_u();
  scale(a, adjugate, invert(norm));
}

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

INLINE void mul_by_v(Fq6 &a) { a = {{a.c[2].times_u(), a.c[0], a.c[1]}}; }

// Negates `a` if the mask is set.
OUTLINE void negate_if(Fq6 &a, u32 mask) {
  NO_UNROLL
  for (Fq2 &coefficient : a.c) {
    Fq2 negated = -coefficient;
    limbs_of(coefficient) = select(limbs_of(coefficient), limbs_of(negated), mask);
  }
}

// Karatsuba: six products in Fq2, and three reductions.
OUTLINE void mul(Fq6 &out, const Fq6 &a, const Fq6 &b) {
  auto both = [&](int i, int j) { return mul_wide(a.c[i] + a.c[j], b.c[i] + b.c[j]); };
  WideFq2 v0 = mul_wide(a.c[0], b.c[0]), v1 = mul_wide(a.c[1], b.c[1]), v2 = mul_wide(a.c[2], b.c[2]);
  Fq2 c0 = reduce(v0.plus_u_times(both(1, 2) - v1 - v2));
  Fq2 c1 = reduce((both(0, 1) - v0 - v1).plus_u_times(v2));
  out = {{c0, c1, reduce(both(0, 2) - v0 - v2 + v1)}};
}

// The product with b0 + b1·v: five products in Fq2.
OUTLINE void mul_by_linear(Fq6 &out, const Fq6 &a, const Fq2 &b0, const Fq2 &b1) {
  WideFq2 v0 = mul_wide(a.c[0], b0), v1 = mul_wide(a.c[1], b1);
  Fq2 c1 = reduce(mul_wide(a.c[0] + a.c[1], b0 + b1) - v0 - v1);
  Fq2 c0 = reduce(v0.plus_u_times(mul_wide(a.c[2], b1)));
  out = {{c0, c1, reduce(v1 + mul_wide(a.c[2], b0))}};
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

// Multiples of a base that has no table, for G1, G2 and GT alike.
#pragma once

#include "../multiply/scan.cuh"
#include "gt.cuh"
#include "lattice.cuh"
#include "point.cuh"

template <class G, int D>
INLINE void sum_columns(G &sum, const G (&table)[8], const Scalar &scalar, const Lattice<D> &lattice) {
  constexpr int COLUMNS_A_DIGIT = 4 / D;
  AlignedColumns<D> columns;
  columns.recode(scalar, lattice);
  int position = lattice.columns / COLUMNS_A_DIGIT - 1;
  read_signed_entry(sum, table, digit_at(columns, position));
  NO_UNROLL
  while (position-- > 0) {
    UNROLL
    for (int i = 0; i < COLUMNS_A_DIGIT; i++)
      sum.double_in_place();
    G entry;
    read_signed_entry(entry, table, digit_at(columns, position));
    sum.add(entry);
  }
}

// Multiplies a point of G1 in place, by the two-dimensional split.
OUTLINE void scalar_mul(Projective<Fq> &base, const Scalar &scalar) {
  // P + {0, −1, 2, 1}·λP, then 3P + {0, 1, 2, 3}·λP.
  Projective<Fq> table[8], images[3] = {base, base, base};
  images[1].double_in_place();
  images[2].add(images[1]);
  NO_UNROLL
  for (int i = 0; i < 8; i++)
    table[i] = i < 4 ? base : images[2];
  NO_UNROLL
  for (int i = 0; i < 3; i++) {
    images[i].endomorphism();
    table[5 + i].add(images[i]);
  }
  table[2].add(images[1]);
  table[3].add(images[0]);
  images[0].negate_if(~0u);
  table[1].add(images[0]);
  sum_columns(base, table, scalar, GLV);
}

// Multiplies an element of G2 or GT in place, by the four-dimensional split.
template <class G> OUTLINE void scalar_mul(G &base, const Scalar &scalar) {
  G table[8];
  table[0] = base;
  NO_UNROLL
  for (int half = 1; half < 8; half *= 2) {
    base.endomorphism();
    NO_UNROLL
    for (int i = 0; i < half; i++) {
      table[half + i] = table[i];
      table[half + i].add(base);
    }
  }
  sum_columns(base, table, scalar, GLS);
}

template <class R> INLINE Affine<R> multiple(const Affine<R> &base, const Scalar &scalar) {
  Projective<R> sum = base.to_sum();
  scalar_mul(sum, scalar);
  return sum.to_affine();
}

INLINE Gt multiple(Gt base, const Scalar &scalar) {
  scalar_mul(base, scalar);
  return base;
}

// Multiplies by the curve's parameter t, whose top digit is 3, with 38 zeros below it.
OUTLINE void mul_by_t(Gt &sum) {
  Gt once = sum;
  sum.double_in_place();
  sum.add(once);
  Gt thrice = sum;
  int top = T_DIGIT_COUNT - 2, zeros = 0;
  NO_UNROLL
  while (T_DIGITS[top - zeros] == 0)
    zeros++;
  sum.double_compressed(zeros);
  NO_UNROLL
  for (int i = top - zeros; i >= 0; i--) {
    sum.double_in_place();
    if (int digit = T_DIGITS[i]) {
      // a − b = −(−a + b), which spares a copy.
      sum.negate_if(mask_of(digit < 0));
      sum.add(digit == 3 || digit == -3 ? thrice : once);
      sum.negate_if(mask_of(digit < 0));
    }
  }
}

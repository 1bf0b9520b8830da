// Scalars split along an endomorphism. crates/curve/src/sm9/lattice.rs has the reasoning.
#pragma once

#include "../multiply/recode.cuh"
#include "scalar.cuh"

// Sign-aligned columns. Row 0 marks the negative ones, and row i where k_i has a digit.
template <int D> struct AlignedColumns {
  Limbs<6> rows[D];

  OUTLINE void recode(const Scalar &scalar, const Lattice<D> &lattice) {
    Limbs<8> integer = scalar.to_integer();
    UNROLL
    for (int j = 0; j < D; j++)
      rows[j] = j == 0 ? integer.slice<6>() : Limbs<6>{};
    NO_UNROLL
    for (int i = 0; i < D; i++) {
      Limbs<16> half{};
      half[9] = i > 0 ? 1u << 31 : 0;
      subtract(lattice.basis[i], (multiply<16>(integer, lattice.rounding[i]) + half).template slice<6>(10));
    }
    subtract(lattice.basis[0], Limbs<6>{{~rows[0][0] & 1}});

    rows[0] = (lattice.all_columns - rows[0]).halved();
    UNROLL
    for (int j = 1; j < D; j++) {
      rows[j] = rows[j] + rows[0];
      UNROLL
      for (int limb = 0; limb < 6; limb++)
        rows[j][limb] ^= rows[0][limb];
    }
  }

private:
  INLINE void subtract(const Limbs<6> (&vector)[D], const Limbs<6> &times) {
    UNROLL
    for (int j = 0; j < D; j++)
      rows[j] = rows[j] - multiply<6>(vector[j], times);
  }
};

// G1's columns, two at a time.
INLINE Digit digit_at(const AlignedColumns<2> &columns, int pair) {
  u32 signs = columns.rows[0].bits(2 * pair), bits = columns.rows[1].bits(2 * pair);
  return {(~(signs ^ signs >> 1) & 1) << 2 | (bits & 3), mask_of(signs >> 1)};
}

INLINE Digit digit_at(const AlignedColumns<4> &columns, int column) {
  auto bit = [&](int row) { return columns.rows[row].bits(column) & 1; };
  return {bit(1) | bit(2) << 1 | bit(3) << 2, mask_of(bit(0))};
}

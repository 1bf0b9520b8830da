// Fq12 = Fq6[w] / (w² − v).
#pragma once

#include "fq6.cuh"

struct Fq12 {
  Fq6 c0, c1;

  INLINE Fq &coordinate(int i) { return reinterpret_cast<Fq *>(this)[i]; }
  INLINE const Fq &coordinate(int i) const { return reinterpret_cast<const Fq *>(this)[i]; }

  INLINE void conjugate() { negate_if(c1, ~0u); }

  // Karatsuba: three products in Fq6. `other` must be another object.
  OUTLINE void operator*=(const Fq12 &other) {
    lockstep();
    Fq6 both, other_sum;
    add(both, c0, c1);
    add(other_sum, other.c0, other.c1);
    mul(both, both, other_sum);
    mul(c0, c0, other.c0);
    mul(c1, c1, other.c1);
    finish_karatsuba(both);
  }

  // Given that c0 and c1 hold the products of like halves.
  INLINE void finish_karatsuba(Fq6 &both) {
    sub(both, both, c0);
    add_times_v(c0, c0, c1);
    sub(c1, both, c1);
  }

  // (a + bw)² = (a − b)(a − vb) + (1 + v)ab + 2ab·w.
  OUTLINE void square() {
    lockstep();
    Fq6 product, twisted;
    mul(product, c0, c1);
    sub_times_v(twisted, c0, c1);
    sub(c0, c0, c1);
    mul_add(c0, c0, twisted, product, TIMES_ONE + TIMES_V);
    add(c1, product, product);
  }

  // Raises to the power q^times.
  OUTLINE void frobenius(int times) {
    NO_UNROLL
    for (int i = 1; i < 12; i++) {
      if (int power = POWER_OF_W[i] * times % 12)
        coordinate(i) = coordinate(i) * gamma_power(power);
    }
  }

  // Raises to the power q⁶ − 1, which clears any factor in Fq6.
  OUTLINE void conjugate_over_self() {
    Fq6 odd, inverse_norm;
    mul(odd, c1, c1);
    mul_by_v(odd);
    mul(c1, c0, c1);
    mul(c0, c0, c0);
    sub(inverse_norm, c0, odd);
    invert_in_place(inverse_norm);
    add(c0, c0, odd);
    mul(c0, c0, inverse_norm);
    add(c1, c1, c1);
    mul(c1, c1, inverse_norm);
    conjugate();
  }
};

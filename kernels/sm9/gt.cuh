// GT, inside the cyclotomic subgroup of Fq12. Like the curves, it is written additively.
#pragma once

#include "fq12.cuh"

struct Fq4 {
  Fq2 c0, c1;
};

// 3 · square ± 2 · old, in one reduction. `square` is below 8P² in magnitude.
template <int Sign> INLINE Fq2 thrice_plus_twice(const WideFq2 &square, Fq2 old) {
  auto coordinate = [](const WideResidue &wide, const Fq &term) {
    Limbs<9> once = Fq::over_radix(wide),
             half = Sign < 0 ? once - term.limbs.slice<9>() : once + term.limbs.slice<9>();
    return Fq::from_signed(half + half + once);
  };
  return {coordinate(square.c0, old.c0), coordinate(square.c1, old.c1)};
}

// In Fq2[s] / (s² − u), the two halves of 3(a + bs)², less twice `minus` and plus twice `plus`. If `twists`,
// the second half is first multiplied by u.
OUTLINE Fq4 cyclotomic_third(Fq2 a, Fq2 b, const Fq2 &minus, const Fq2 &plus, bool twists) {
  WideFq2 aa = square_wide(a), bb = square_wide(b), even = aa.plus_u_times(bb), both = aa + bb;
  Fq2 first = thrice_plus_twice<-1>(even, minus);
  WideFq2 odd = square_wide(a + b) - both;
  if (twists)
    odd = WideFq2{}.plus_u_times(odd);
  return {first, thrice_plus_twice<1>(odd, plus)};
}

struct Gt {
  Fq12 value;

  INLINE void add(const Gt &other) { value *= other.value; }
  INLINE void negate_if(u32 mask) { ::negate_if(value.c1, mask); }
  INLINE void endomorphism() { value.frobenius(1); }

  // Granger and Scott's squaring. Over Fq4, the square of A + Bw + Cw² is
  // (3A² − 2Ā) + (3sC² + 2B̄)w + (3B² − 2C̄)w². crates/curve/src/sm9/cyclotomic.rs has the source.
  OUTLINE void double_in_place() {
    lockstep();
    Fq4 a = cyclotomic_third(g(0), g(1), g(0), g(1), false);
    g(0) = a.c0, g(1) = a.c1;
    double_b_and_c();
  }

  // B and C square without A, for two thirds of the work, as Karabina noticed. The subgroup's equations then
  // give A: g1 = (u·g5² + 3g4² − 2g3) / 4g2, or 2·g4·g5 / g3 if g2 is zero, and g0 = u(2g1² + g2·g5 − 3g3·g4)
  // + 1. For the identity both divisors are zero, and so is the inverse.
  OUTLINE void double_compressed(int times) {
    NO_UNROLL
    while (times-- > 0)
      double_b_and_c();
    Fq2 above = g(5).squared().times_u() + g(4).squared().times(3) - g(3).doubled(), below = g(2).times(4);
    Fq2 other_above = (g(4) * g(5)).doubled();
    u32 lacks_g2 = mask_of(limbs_of(g(2)).is_zero());
    limbs_of(above) = select(limbs_of(above), limbs_of(other_above), lacks_g2);
    limbs_of(below) = select(limbs_of(below), limbs_of(g(3)), lacks_g2);
    g(1) = above * invert(below);
    g(0) = (g(1).squared().doubled() + g(2) * g(5) - (g(3) * g(4)).times(3)).times_u() + Fq2::one();
  }

private:
  // A = g0 + g1·s, B = g2 + g3·s and C = g4 + g5·s, where s = w³.
  INLINE Fq2 &g(int i) {
    int power_of_w = i / 2 + 3 * (i % 2);
    return (power_of_w % 2 ? value.c1 : value.c0).c[power_of_w / 2];
  }

  INLINE void double_b_and_c() {
    Fq4 from_b = cyclotomic_third(g(2), g(3), g(4), g(5), false),
        from_c = cyclotomic_third(g(4), g(5), g(3), g(2), true);
    g(4) = from_b.c0, g(5) = from_b.c1, g(3) = from_c.c0, g(2) = from_c.c1;
  }
};

// The element (c + w)/(c − w), held as c. A sum z stands for z over its conjugate.
struct Torus {
  using Sum = Fq12;

  Fq6 c;

  INLINE void negate_if(u32 mask) { ::negate_if(c, mask); }
  INLINE Fq12 to_sum() const { return {c, {{Fq2::one(), {}, {}}}}; }

  INLINE void add_to(Fq12 &sum, bool) const {
    lockstep();
    Fq6 even;
    mul_add(even, sum.c0, c, sum.c1, TIMES_V);
    mul_add(sum.c1, sum.c1, c, sum.c0, TIMES_ONE);
    sum.c0 = even;
  }
};

// GT, inside the cyclotomic subgroup of Fq12. Like the curves, it is written additively.
#pragma once

#include "fq12.cuh"

struct Fq4 {
  Fq2 c0, c1;
};

// In Fq2[s] / (s² − u).
OUTLINE Fq4 square_in_fq4(Fq2 a, Fq2 b) {
  WideFq2 aa = square_wide(a), bb = square_wide(b);
  Fq2 cross = reduce(square_wide(a + b) - aa - bb);
  return {reduce(aa.plus_u_times(bb)), cross};
}

// Sets old = 3 · square − 2 · conjugate(old), in Fq4.
INLINE void finish_cyclotomic_square(Fq2 &minus, const Fq2 &minus_square, Fq2 &plus, const Fq2 &plus_square) {
  minus = (minus_square - minus).doubled() + minus_square;
  plus = (plus_square + plus).doubled() + plus_square;
}

struct Gt {
  Fq12 value;

  INLINE void add(const Gt &other) { value *= other.value; }
  INLINE void negate_if(u32 mask) { ::negate_if(value.c1, mask); }
  INLINE void endomorphism() { value.frobenius(1); }

  // Granger and Scott's squaring. Over Fq4, the square of A + Bw + Cw² is
  // (3A² − 2Ā) + (3sC² + 2B̄)w + (3B² − 2C̄)w². crates/curve/src/sm9/cyclotomic.rs has the source.
  OUTLINE void double_in_place() {
    Fq2 *even = value.c0.c, *odd = value.c1.c;
    Fq4 a = square_in_fq4(even[0], odd[1]);
    finish_cyclotomic_square(even[0], a.c0, odd[1], a.c1);
    Fq4 b = square_in_fq4(odd[0], even[2]), c = square_in_fq4(even[1], odd[2]);
    finish_cyclotomic_square(even[1], b.c0, odd[2], b.c1);
    finish_cyclotomic_square(even[2], c.c0, odd[0], c.c1.times_u());
  }
};

// The element (c + w)/(c − w), held as c. A sum z stands for z over its conjugate.
struct Torus {
  using Sum = Fq12;

  Fq6 c;

  INLINE void negate_if(u32 mask) { ::negate_if(c, mask); }
  INLINE Fq12 to_sum() const { return {c, {{Fq2::one(), {}, {}}}}; }

  INLINE void add_to(Fq12 &sum, bool) const {
    Fq6 even, odd;
    mul(even, sum.c0, c);
    mul(odd, sum.c1, c);
    add_times_v(even, even, sum.c1);
    add(sum.c1, odd, sum.c0);
    sum.c0 = even;
  }
};

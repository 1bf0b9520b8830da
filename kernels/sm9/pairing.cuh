// The optimal ate pairing.
#pragma once

#include "line.cuh"
#include "variable_base.cuh"

// `line(step, factor)` gives the value of each of `factors` lines a step.
template <class Lines> INLINE void miller_loop(Fq12 &value, int factors, Lines line) {
  NO_UNROLL
  for (int step = 0; step < STEP_COUNT; step++) {
    if (step > 0 && STEPS[step] == Step::Double)
      value.square();
    NO_UNROLL
    for (int factor = 0; factor < factors; factor++) {
      auto sparse = line(step, factor);
      if (step + factor > 0)
        sparse.multiply_into(value);
      else
        value = sparse.to_dense();
    }
  }
}

OUTLINE void miller_loop(Fq12 &value, const G1 &p, const G2 &q) {
  LineWalk walk(p, q);
  miller_loop(value, 1, [&](int step, int) { return walk.next(STEPS[step]); });
}

// One factor of a product of pairings whose points of G2 have stored lines.
struct StoredFactor {
  LineArgument point;
  const MonicLine *lines;
};

OUTLINE void miller_loop(Fq12 &value, const StoredFactor *factors, int count) {
  miller_loop(value, count, [&](int step, int i) { return factors[i].lines[step].at(factors[i].point); });
}

// Adds term^(q^times).
OUTLINE void add_frobenius(Gt &sum, const Gt &term, int times) {
  Gt image = term;
  image.value.frobenius(times);
  sum.add(image);
}

// The power (q¹² − 1)/N exactly. The names are those of crates/curve/src/sm9/cyclotomic.rs; a and b are
// held negated, as most of their terms are.
OUTLINE void final_exponentiation(Gt &f) {
  f.value.conjugate_over_self();
  add_frobenius(f, f, 2);

  Gt ft = f;
  mul_by_t(ft);
  Gt ft2 = ft;
  mul_by_t(ft2);
  Gt a = ft2;
  mul_by_t(a);

  add_frobenius(a, a, 1); // y6
  a.double_in_place();
  a.add(ft); // y4
  add_frobenius(a, ft2, 1);
  a.add(ft2); // y5

  Gt &b = ft;
  b.endomorphism(); // y3
  b.add(ft2);       // y5
  b.add(a);
  b.double_in_place();
  b.add(a);
  b.negate_if(~0u);
  add_frobenius(b, ft2, 2); // y2
  b.double_in_place();

  a = f;
  f.negate_if(~0u); // y1
  f.add(b);
  f.double_in_place();
  f.add(b);
  NO_UNROLL
  for (int times = 1; times <= 3; times++)
    add_frobenius(f, a, times); // y0
}

// e(p, q), by the lines of q if there are any.
INLINE void pairing(Gt &out, const G1 &p, const G2 &q, const MonicLine *lines) {
  if (lines) {
    Fq inverse_y = invert(p.y);
    StoredFactor factor{{p.x * inverse_y, inverse_y}, lines};
    miller_loop(out.value, &factor, 1);
  } else {
    miller_loop(out.value, p, q);
  }
  final_exponentiation(out);
}

// e(a, qa) · e(b, qb). Either point may be infinite: its y is still not zero.
INLINE void pairing_product(Gt &out, const Projective<Fq> &a, const MonicLine *qa, const Projective<Fq> &b,
                            const MonicLine *qb) {
  Fq inverse = invert(a.y * b.y), inverse_a = inverse * b.y, inverse_b = inverse * a.y;
  StoredFactor factors[2] = {{{a.x * inverse_a, a.z * inverse_a}, qa},
                             {{b.x * inverse_b, b.z * inverse_b}, qb}};
  miller_loop(out.value, factors, 2);
  final_exponentiation(out);
}

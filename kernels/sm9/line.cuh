// The lines of the Miller loop. crates/curve/src/sm9/line.rs has the derivations.
#pragma once

#include "fq12.cuh"
#include "point.cuh"

// w0 + w2·w² + w3·w³.
struct Line {
  Fq2 w0, w2, w3;

  INLINE Fq12 to_dense() const { return {{{w0, w2, {}}}, {{{}, w3, {}}}}; }

  // Thirteen products in Fq2.
  OUTLINE void multiply_into(Fq12 &dense) const {
    Fq6 both;
    add(both, dense.c0, dense.c1);
    mul_by_linear(both, both, w0, w2 + w3);
    mul_by_linear(dense.c0, dense.c0, w0, w2);
    scale(dense.c1, dense.c1, w3);
    mul_by_v(dense.c1);
    dense.finish_karatsuba(both);
  }
};

// A point of G1 as monic lines take it. Infinity is (0, 0): every line is then w³, and the pairing 1.
struct LineArgument {
  Fq x_over_y, inverse_y;
};

// w0 + w2·w² + w³.
struct MonicLine {
  Fq2 w0, w2;

  INLINE MonicLine at(const LineArgument &point) const {
    return {w0.scaled(point.inverse_y), w2.scaled(point.x_over_y)};
  }

  INLINE Fq12 to_dense() const { return Line{w0, w2, Fq2::one()}.to_dense(); }

  // Ten products in Fq2.
  OUTLINE void multiply_into(Fq12 &dense) const {
    Fq6 even;
    mul_add_linear(even, dense.c0, w0, w2, dense.c1, TIMES_V_SQUARED);
    mul_add_linear(dense.c1, dense.c1, w0, w2, dense.c0, TIMES_V);
    dense.c0 = even;
  }
};

// Walks a point of G2 through the loop, and gives each line's value at a point of G1.
class LineWalk {
  G1 argument;
  G2 base;
  Projective<Fq2> point;

  OUTLINE void tangent(Line &line) {
    line.w2 = point.x.squared().times(3);
    DoublingTerms<Fq2> terms = point.double_with_terms();
    line.w0 = terms.three_b_zz - terms.yy;
    line.w3 = -terms.yz.doubled();
  }

  OUTLINE void chord(Line &line, const G2 &other) {
    Fq2 rise = point.y - other.y * point.z, run = point.x - other.x * point.z;
    line = {reduce(mul_wide(rise, other.x) - mul_wide(run, other.y)), -rise, run};
    Fq2 run_squared = run.squared(), run_cubed = run_squared * run, scaled_x = run_squared * point.x;
    Fq2 new_x = rise.squared() * point.z + run_cubed - scaled_x.doubled();
    point.x = run * new_x;
    point.y = reduce(mul_wide(rise, scaled_x - new_x) - mul_wide(run_cubed, point.y));
    point.z = run_cubed * point.z;
  }

public:
  INLINE LineWalk(const G1 &p, const G2 &q) : argument(p), base(q), point(q.to_sum()) {}

  INLINE Line next(Step step) {
    Line line;
    if (step == Step::Double) {
      tangent(line);
    } else {
      // The two closing steps come last, so they may change the base.
      if (step == Step::AddFrobenius || step == Step::SubtractFrobeniusSquared)
        apply_endomorphism(base.x, base.y);
      G2 other = base;
      other.negate_if(mask_of(step == Step::Subtract || step == Step::SubtractFrobeniusSquared));
      chord(line, other);
    }
    line.w2 = line.w2.scaled(argument.x);
    line.w3 = line.w3.scaled(argument.y);
    return line;
  }
};

// Points of G1 and G2, with the complete formulas that crates/curve/src/sm9/point.rs gives and cites.
#pragma once

#include "fq2.cuh"

INLINE Fq times_3b(const Fq &value) { return value.times(15); }
INLINE Fq2 times_3b(const Fq2 &value) { return {-value.c1.times(30), value.c0.times(15)}; }

template <class R> struct Projective;

// A point, or (0, 0) for infinity.
template <class R> struct Affine {
  using Sum = Projective<R>;

  R x, y;

  INLINE void negate_if(u32 mask) {
    R negated = -y;
    limbs_of(y) = select(limbs_of(y), limbs_of(negated), mask);
  }

  INLINE Sum to_sum() const { return {x, y, R::one()}; }
  INLINE void add_to(Sum &sum, bool) const { sum.add_affine(*this); }
};

using G1 = Affine<Fq>;
using G2 = Affine<Fq2>;

// Multiplies x by a cube root of one.
INLINE void apply_endomorphism(Fq &x, Fq &) { x = x * gamma_power(4); }

// The Frobenius map of the curve, seen on the twist.
OUTLINE void apply_endomorphism(Fq2 &x, Fq2 &y) {
  x = x.conjugate().scaled(gamma_power(10));
  y = y.conjugate().scaled(gamma_power(9));
}

INLINE void conjugate(Fq &) {}
INLINE void conjugate(Fq2 &value) { value = value.conjugate(); }

// What a doubling computes that its tangent line needs too.
template <class R> struct DoublingTerms {
  R yy, yz, three_b_zz;
};

// The point (x/z, y/z). Infinity is (0, y, 0) with y ≠ 0.
template <class R> struct Projective {
  R x, y, z;

  INLINE Affine<R> to_affine() const {
    R inverse = invert(z);
    return {x * inverse, y * inverse};
  }

  INLINE void negate_if(u32 mask) { reinterpret_cast<Affine<R> *>(this)->negate_if(mask); }

  INLINE void endomorphism() {
    apply_endomorphism(x, y);
    conjugate(z);
  }

  OUTLINE void add_affine(const Affine<R> &other) {
    R xx = x * other.x, yy = y * other.y;
    R xy = (x + y) * (other.x + other.y) - xx - yy;
    finish_addition(xx, yy, z, xy, other.y * z + y, other.x * z + x);
  }

  OUTLINE void add(const Projective &other) {
    R xx = x * other.x, yy = y * other.y, zz = z * other.z;
    R xy = (x + y) * (other.x + other.y) - xx - yy;
    R yz = (y + z) * (other.y + other.z) - yy - zz;
    finish_addition(xx, yy, zz, xy, yz, (x + z) * (other.x + other.z) - xx - zz);
  }

  INLINE DoublingTerms<R> double_with_terms() {
    R yy = y.squared(), yz = y * z, three_b_zz = times_3b(z.squared());
    R difference = yy - three_b_zz.times(3), eight_yy = yy.times(8);
    x = (x * y).doubled() * difference;
    y = reduce(mul_wide(difference, yy + three_b_zz) + mul_wide(eight_yy, three_b_zz));
    z = eight_yy * yz;
    return {yy, yz, three_b_zz};
  }

  OUTLINE void double_in_place() { double_with_terms(); }

private:
  // From the products of like coordinates, and the sums of products of unlike ones.
  INLINE void finish_addition(const R &xx, const R &yy, const R &zz, const R &xy, const R &yz, const R &xz) {
    R three_xx = xx.times(3), three_b_zz = times_3b(zz), three_b_xz = times_3b(xz);
    R sum = yy + three_b_zz, difference = yy - three_b_zz;
    x = reduce(mul_wide(xy, difference) - mul_wide(yz, three_b_xz));
    y = reduce(mul_wide(sum, difference) + mul_wide(three_xx, three_b_xz));
    z = reduce(mul_wide(yz, sum) + mul_wide(three_xx, xy));
  }
};

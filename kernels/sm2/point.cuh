// SM2's curve, in Jacobian coordinates. crates/curve/src/sm2/ has the reasoning.
#pragma once

#include "../field/inverse.cuh"
#include "../multiply/fixed_base.cuh"
#include "../multiply/scan.cuh"
#include "field.cuh"

namespace sm2 {

using Fp = Residue<SM2_P>;
using Scalar = Residue<SM2_N>;

INLINE u32 zero_mask(const Fp &value) { return mask_of(value.limbs.is_zero()); }

// The point (x/z², y/z³), or infinity if z = 0.
struct Jacobian {
  Fp x, y, z;

  INLINE void negate_if(u32 mask) { y.limbs = select(y.limbs, (-y).limbs, mask); }
  INLINE void assign_if(const Jacobian &other, u32 mask) {
    limbs_of(*this) = select(limbs_of(*this), limbs_of(other), mask);
  }

  OUTLINE void double_repeatedly(int times) {
    Fp px = x, py = y, pz = z;
    NO_UNROLL
    while (times-- > 0) {
      Fp zz = pz.squared(), twice_y = py.doubled(), two_yy = twice_y * py;
      Fp third = (px - zz) * (px + zz), slope = third.doubled() + third, scaled_x = two_yy.doubled() * px;
      pz = twice_y * pz;
      px = slope.squared() - scaled_x - scaled_x;
      py = slope * (scaled_x - px) - two_yy.squared().doubled();
    }
    *this = {px, py, pz};
  }

  // Adds the point whose coordinates over this one's denominators are given. The two must be finite, and
  // must differ.
  INLINE void chord(const Fp &other_x, const Fp &other_y) {
    Fp run = other_x - x, rise = other_y - y;
    Fp run_squared = run.squared(), run_cubed = run_squared * run, scaled_x = run_squared * x;
    z = z * run;
    x = rise.squared() - run_cubed - scaled_x - scaled_x;
    y = rise * (scaled_x - x) - run_cubed * y;
  }

  OUTLINE void add_distinct(const Jacobian &other) {
    Fp zz = z.squared(), other_zz = other.z.squared(), other_y = other.y * z * zz;
    *this = {x * other_zz, y * other.z * other_zz, z * other.z};
    chord(other.x * zz, other_y);
  }

  // Right for all points, without a branch.
  OUTLINE void add(const Jacobian &other) {
    Jacobian old = *this, doubled = *this;
    doubled.double_repeatedly(1);
    add_distinct(other);
    assign_if(doubled, zero_mask(x) & zero_mask(z));
    assign_if(other, zero_mask(old.z));
    assign_if(old, zero_mask(other.z));
  }
};

// A point, or (0, 0) for infinity.
struct Point {
  using Sum = Jacobian;

  Fp x, y;

  static INLINE Point of(const Jacobian &point) {
    Fp inverse = invert(point.z), inverse_zz = inverse.squared();
    return {point.x * inverse_zz, point.y * inverse_zz * inverse};
  }

  INLINE void negate_if(u32 mask) { y.limbs = select(y.limbs, (-y).limbs, mask); }
  INLINE Jacobian to_sum() const { return {x, y, Fp::one()}; }

  INLINE void add_to(Jacobian &sum, bool may_meet) const {
    if (may_meet) {
      sum.add(to_sum());
    } else {
      Fp zz = sum.z.squared();
      sum.chord(x * zz, y * sum.z * zz);
    }
  }
};

using Windows = OddWindows<5>;

// Multiplies in place. A public scalar may index the table directly.
template <bool IsSecret> OUTLINE void scalar_mul(Jacobian &sum, const Windows &digits) {
  Jacobian table[16];
  table[0] = sum;
  sum.double_repeatedly(1);
  NO_UNROLL
  for (int i = 1; i < 16; i++) {
    table[i] = table[i - 1];
    table[i].add_distinct(sum);
  }
  NO_UNROLL
  for (int window = digits.count - 1; window >= 0; window--) {
    Jacobian entry;
    Digit digit = digits[window];
    if constexpr (IsSecret) {
      read_signed_entry(entry, table, digit);
    } else {
      entry = table[digit.index];
      entry.negate_if(digit.negative);
    }
    if (window == digits.count - 1) {
      sum = entry;
      continue;
    }
    sum.double_repeatedly(5);
    if (window > 0)
      sum.add_distinct(entry);
    else
      sum.add(entry);
  }
}

INLINE Point multiple(Jacobian base, const Scalar &scalar) {
  scalar_mul<true>(base, Windows::of(scalar));
  return Point::of(base);
}

} // namespace sm2

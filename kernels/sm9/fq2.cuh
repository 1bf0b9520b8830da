// Fq2 = Fq[u] / (u² + 2). Products are calls that take and return registers: inlined, they would overflow
// the instruction cache.
#pragma once

#include "fq.cuh"

struct WideFq2 {
  WideResidue c0, c1;

  INLINE WideFq2 operator+(const WideFq2 &other) const { return {c0 + other.c0, c1 + other.c1}; }
  INLINE WideFq2 operator-(const WideFq2 &other) const { return {c0 - other.c0, c1 - other.c1}; }

  // this + u · other.
  INLINE WideFq2 plus_u_times(const WideFq2 &other) const {
    return {c0 - other.c1 - other.c1, c1 + other.c0};
  }
};

struct Fq2 {
  using Wide = WideFq2;

  Fq c0, c1;

  static INLINE Fq2 one() { return {Fq::one(), {}}; }

  INLINE Fq2 operator+(const Fq2 &other) const { return {c0 + other.c0, c1 + other.c1}; }
  INLINE Fq2 operator-(const Fq2 &other) const { return {c0 - other.c0, c1 - other.c1}; }
  INLINE Fq2 operator-() const { return {-c0, -c1}; }
  INLINE Fq2 doubled() const { return *this + *this; }
  INLINE Fq2 times(u32 factor) const { return {c0.times(factor), c1.times(factor)}; }
  INLINE Fq2 conjugate() const { return {c0, -c1}; }
  INLINE Fq2 times_u() const { return {-c1.doubled(), c0}; }
  INLINE Fq2 scaled(const Fq &factor) const { return {c0 * factor, c1 * factor}; }
  INLINE Fq2 squared() const;
};

// Karatsuba: three products.
OUTLINE WideFq2 mul_wide(Fq2 a, Fq2 b) {
  WideResidue low = Fq::wide_product(a.c0, b.c0), high = Fq::wide_product(a.c1, b.c1);
  WideResidue difference = low - high;
  return {difference - high, Fq::wide_product(a.c0 + a.c1, b.c0 + b.c1) - low - high};
}

// (a + bu)² = (a + b)(a − 2b) + ab + 2ab·u: two products.
OUTLINE WideFq2 square_wide(Fq2 a) {
  WideResidue product = Fq::wide_product(a.c0, a.c1);
  return {Fq::wide_product(a.c0 + a.c1, a.c0 - a.c1 - a.c1) + product, product + product};
}

OUTLINE Fq2 reduce(WideFq2 wide) { return {Fq::from_wide(wide.c0), Fq::from_wide(wide.c1)}; }

INLINE Fq2 operator*(const Fq2 &a, const Fq2 &b) { return reduce(mul_wide(a, b)); }
INLINE Fq2 Fq2::squared() const { return reduce(square_wide(*this)); }

// The conjugate over the norm.
OUTLINE Fq2 invert(Fq2 a) { return a.conjugate().scaled(invert(a.c0.squared() + a.c1.squared().doubled())); }

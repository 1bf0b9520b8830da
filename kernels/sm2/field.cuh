// SM2's base field, whose Montgomery steps need no multiplication. That leaves the multiplier to the product,
// and gives the adder as much to do.
#pragma once

#include "../constants.cuh"
#include "../field/inverse.cuh"

// p + 1 = (2^224 − 2^64)(2^32 − 1), so −1/p = 1 + 2^64 − 2^96 modulo 2^128. A step takes that multiple m of
// the low half, adds m·p, and drops the 128 bits that become zero. With u = m(2^32 − 1), m·p is u·2^224 −
// u·2^64 − m, and the −m is what clears them.
template <> INLINE Limbs<9> Residue<SM2_P>::over_radix(const Wide &wide) {
  count_half_multiplications(1);
  Limbs<8> low = wide.slice<8>();
  UNROLL
  for (int step = 0; step < 2; step++) {
    Limbs<2> top = low.slice<2>(2) + low.slice<2>();
    Limbs<4> m{{low[0], low[1], top[0], top[1] - low[0]}};
    Limbs<5> u = Limbs<5>{{0, m[0], m[1], m[2], m[3]}} - m.slice<5>();
    Limbs<10> from_64 = low.slice<10>(2) - u.slice<10>();
    Limbs<5> from_224 = from_64.slice<5>(5) + u;
    low = {{from_64[2], from_64[3], from_64[4], from_224[0], from_224[1], from_224[2], from_224[3],
            from_224[4]}};
  }
  return wide.slice<9>(8) + low.slice<9>();
}

template <> OUTLINE Residue<SM2_P> Residue<SM2_P>::product(Residue a, Residue b) {
  return from_below_double(over_radix(wide_product(a, b)));
}

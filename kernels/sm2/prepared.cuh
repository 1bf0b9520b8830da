// Verification under a key's table. crates/curve/src/sm2/comb.rs has the layout and the reasoning.
#pragma once

#include "sign.cuh"

namespace sm2 {

// [k]key, or a z of zero if an addition met an equal or an opposite point.
OUTLINE Jacobian comb_mul_vartime(const Point *table, const Scalar &scalar) {
  constexpr int TOP_TOOTH = COMB_TEETH - 1, TOP_BIT = COMBS * COMB_TEETH * COMB_COLUMNS - 1;
  Limbs<8> integer = scalar.to_integer();
  u32 even = ~mask_of(integer[0]);
  Limbs<9> signs = select(integer, SM2_N::prime() - integer, even).halved().slice<9>();
  signs[TOP_BIT / 32] |= 1u << TOP_BIT % 32;

  Jacobian sum;
  NO_UNROLL
  for (int step = 0; step < COMBS * COMB_COLUMNS; step++) {
    int comb = step % COMBS, column = COMB_COLUMNS - 1 - step / COMBS;
    u32 teeth = 0;
    UNROLL
    for (int tooth = 0; tooth < COMB_TEETH; tooth++) {
      u32 bit = (comb * COMB_TEETH + tooth) * COMB_COLUMNS + column;
      teeth |= (signs[bit / 32] >> bit % 32 & 1) << tooth;
    }
    u32 negative = ~mask_of(teeth >> TOP_TOOTH);
    Point entry = table[(comb << TOP_TOOTH) + (teeth ^ negative) % (1 << TOP_TOOTH)];
    entry.negate_if(negative ^ even);
    if (step == 0) {
      sum = entry.to_sum();
      continue;
    }
    if (comb == 0)
      sum.double_repeatedly(1);
    entry.add_to(sum, false);
  }
  return sum;
}

// As `verify`. The second input string is the key's table, or empty if the chunk has too many to send.
INLINE void verify_prepared(const Item &item) {
  verify_by(item, [&](Jacobian &key, const Scalar &t) {
    Bytes table = item.input_bytes(1);
    Jacobian multiple{};
    if (table.length > 0)
      multiple = comb_mul_vartime(reinterpret_cast<const Point *>(table.words), t);
    // Padding threads have t = 0, which is refused anyway. They must not hold their warp up.
    if (multiple.z.limbs.is_zero() && !t.limbs.is_zero())
      scalar_mul<false>(key, Windows::of(t));
    else
      key = multiple;
    warp_converge();
  });
}

} // namespace sm2

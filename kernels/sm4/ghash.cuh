// GHASH's field, with no table: carry-less products come from integer products of bits that lie four apart.
// A block's first bit is its lowest coefficient.
#pragma once

#include "cipher.cuh"

namespace sm4 {

// At most eight bits meet in a column, so its carries stay in the three unused bits above it.
INLINE u64 carryless_product(u32 a, u32 b) {
  constexpr u32 SPACED = 0x11111111;
  u32 low = 0, high = 0;
  UNROLL
  for (int column = 0; column < 4; column++) {
    u64 sum = 0;
    UNROLL
    for (int i = 0; i < 4; i++)
      sum ^= u64{a & SPACED << i} * (b & SPACED << (column - i + 4) % 4);
    low = column ? blend(low, u32(sum), SPACED << column) : u32(sum);
    high = column ? blend(high, u32(sum >> 32), SPACED << column) : u32(sum >> 32);
  }
  return u64{high} << 32 | low;
}

// Karatsuba's three products, for two words each. The most significant word comes first.
INLINE Block carryless_product(u32 a0, u32 a1, u32 b0, u32 b1) {
  u64 high = carryless_product(a0, b0), low = carryless_product(a1, b1);
  u64 middle = carryless_product(a0 ^ a1, b0 ^ b1) ^ high ^ low;
  return {{u32(high >> 32), u32(high) ^ u32(middle >> 32), u32(low >> 32) ^ u32(middle), u32(low)}};
}

INLINE Block field_product(const Block &left, const Block &right) {
  const u32 *a = left.words, *b = right.words;
  Block high = carryless_product(a[0], a[1], b[0], b[1]), low = carryless_product(a[2], a[3], b[2], b[3]);
  Block middle = carryless_product(a[0] ^ a[2], a[1] ^ a[3], b[0] ^ b[2], b[1] ^ b[3]) ^ high ^ low;
  u32 wide[8] = {high.words[0],
                 high.words[1],
                 high.words[2] ^ middle.words[0],
                 high.words[3] ^ middle.words[1],
                 low.words[0] ^ middle.words[2],
                 low.words[1] ^ middle.words[3],
                 low.words[2],
                 low.words[3]};

  // The product of two reflected values is one bit short of reflected.
  UNROLL
  for (int i = 0; i < 7; i++)
    wide[i] = wide[i] << 1 | wide[i + 1] >> 31;
  wide[7] <<= 1;

  // x^128 = 1 + x + x^2 + x^7.
  UNROLL
  for (int i = 7; i >= 4; i--) {
    u32 word = wide[i];
    wide[i - 4] ^= word ^ word >> 1 ^ word >> 2 ^ word >> 7;
    wide[i - 3] ^= word << 31 ^ word << 30 ^ word << 25;
  }
  return {{wide[0], wide[1], wide[2], wide[3]}};
}

} // namespace sm4

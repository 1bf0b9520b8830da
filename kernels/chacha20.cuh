// ChaCha20 with a 64-bit block counter and a 64-bit stream number.
#pragma once

#include "limbs.cuh"

OUTLINE Limbs<16> chacha20_block(Limbs<8> key, u64 stream, u32 block) {
  // The first four words spell "expand 32-byte k".
  const Limbs<16> input{{0x61707865, 0x3320646E, 0x79622D32, 0x6B206574, key[0], key[1], key[2], key[3],
                         key[4], key[5], key[6], key[7], block, 0, u32(stream), u32(stream >> 32)}};
  Limbs<16> x = input;
  auto mix = [&](int sum, int addend, int target, u32 bits) {
    x[sum] += x[addend];
    x[target] = rotate_left(x[target] ^ x[sum], bits);
  };
  NO_UNROLL
  for (int double_round = 0; double_round < 10; double_round++) {
    UNROLL
    for (int quarter = 0; quarter < 8; quarter++) {
      // Four columns, then four diagonals.
      int a = quarter % 4, slope = quarter / 4;
      int b = 4 + (a + slope) % 4, c = 8 + (a + 2 * slope) % 4, d = 12 + (a + 3 * slope) % 4;
      mix(a, b, d, 16);
      mix(c, d, b, 12);
      mix(a, b, d, 8);
      mix(c, d, b, 7);
    }
  }
  UNROLL
  for (int i = 0; i < 16; i++)
    x[i] += input[i];
  return x;
}

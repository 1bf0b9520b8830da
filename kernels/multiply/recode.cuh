// Secret scalars as signed digits, none of them zero. crates/curve/src/multiply/recode.rs has the reasoning.
#pragma once

#include "../field/residue.cuh"

struct Digit {
  u32 index;
  u32 negative; // a mask
};

// Odd digits ±(2 · index + 1), one for each window of `Bits` bits.
template <int Bits> class OddWindows {
  Limbs<9> signs;
  u32 flip = 0;

public:
  int count;

  // Recodes `integer | 1`, which is below 2^length.
  INLINE OddWindows(const Limbs<8> &integer, int length) : count((length + Bits - 1) / Bits) {
    signs = integer.halved().slice<9>();
    signs[(count * Bits - 1) / 32] |= 1u << (count * Bits - 1) % 32;
  }

  // For an even k this recodes P − k, and flips every sign.
  template <class M> static INLINE OddWindows of(const Residue<M> &scalar) {
    Limbs<8> integer = scalar.to_integer();
    u32 even = ~mask_of(integer[0]);
    OddWindows digits(select(integer, M::prime() - integer, even), 256);
    digits.flip = even;
    return digits;
  }

  INLINE Digit operator[](int window) const {
    u32 bits = signs.bits(window * Bits), negative = ~mask_of(bits >> (Bits - 1));
    return {(bits ^ negative) % (1 << (Bits - 1)), negative ^ flip};
  }
};

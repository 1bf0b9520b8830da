// Verification of a key and a signature that the host has only taken out of their framing.
#pragma once

#include "sign.cuh"

namespace sm2 {

// The index-th of a, b, and the generator's x and y, as big-endian words. They follow the length and the 16
// bytes of the default identity.
INLINE Digest curve_parameter(int index) {
  Digest words;
  UNROLL
  for (int i = 0; i < 8; i++)
    words[i] = swap_bytes(SM2_DEFAULT_PREFIX.bits(8 * (18 + 32 * index + 4 * i)));
  return words;
}

// Z.
OUTLINE Digest identity_hash(Bytes identity, const Sm2WireInput &input) {
  Sm3 hasher;
  hasher.update_byte(u8(identity.length >> 5));
  hasher.update_byte(u8(identity.length << 3));
  hasher.update(identity);
  UNROLL
  for (int index = 0; index < 4; index++)
    hasher.update(curve_parameter(index));
  hasher.update(bytes_of(input.key[0]));
  hasher.update(bytes_of(input.key[1]));
  return hasher.finish();
}

// Clears `is_sound` unless the integer is below the modulus.
template <class M> INLINE Residue<M> read_residue(const AbiDigest &bytes, bool &is_sound) {
  Limbs<8> integer = reversed(swap_bytes(as<Limbs<8>>(bytes)));
  is_sound &= (integer.slice<9>() - M::prime().template slice<9>()).sign_mask() != 0;
  return Residue<M>::from_integer(integer);
}

INLINE bool is_on_curve(const Point &point) {
  Fp b = Fp::from_integer(reversed(curve_parameter(1)));
  return (point.x.squared() * point.x - point.x.doubled() - point.x + b - point.y.squared()).limbs.is_zero();
}

// Input: Sm2WireInput. Input strings: the message and the identity. Output: a WIRE_ verdict. A malformed item
// runs to the end too, so that its warp stays whole.
INLINE void verify_wire(const Item &item) {
  const Sm2WireInput &input = item.input<Sm2WireInput>();
  bool is_sound = true;
  Point key{read_residue<SM2_P>(input.key[0], is_sound), read_residue<SM2_P>(input.key[1], is_sound)};
  Scalar r = read_residue<SM2_N>(input.signature[0], is_sound);
  Scalar s = read_residue<SM2_N>(input.signature[1], is_sound);
  is_sound = is_sound && is_on_curve(key) && !r.limbs.is_zero() && !s.limbs.is_zero(); // B1, B2

  Sm3 hasher;
  hasher.update(identity_hash(item.input_bytes(1), input));
  hasher.update(item.input_bytes(0));
  Digest digest = hasher.finish(); // B3, B4
  warp_converge();

  bool is_valid = is_signed(item, key, r, s, digest, WithoutTable{});
  item.output<u32>() = !is_sound ? WIRE_MALFORMED : is_valid ? WIRE_VALID : WIRE_FORGED;
}

} // namespace sm2

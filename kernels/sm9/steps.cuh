// Steps that several of SM9's algorithms share.
#pragma once

#include "../chacha20.cuh"
#include "../fixed_base.cuh"
#include "../item.cuh"
#include "../pairing.cuh"

INLINE Table table_of(const Item &item, int which) { return item.table<Limbs<8>>(which); }

OUTLINE void hash_coordinate(Sm3 &hasher, Fq coordinate) {
  Limbs<8> integer = coordinate.to_integer();
  Digest words;
  UNROLL
  for (int i = 0; i < 8; i++)
    words[i] = integer[7 - i];
  hasher.update(words);
}

INLINE void hash_element(Sm3 &hasher, const G1 &point) {
  hash_coordinate(hasher, point.x);
  hash_coordinate(hasher, point.y);
}

OUTLINE void hash_element(Sm3 &hasher, const Gt &element) {
  NO_UNROLL
  for (int i = 0; i < 12; i++)
    hash_coordinate(hasher, element.value.coordinate(ENCODING_ORDER[i]));
}

// Ends H1 or H2, given a hasher that has read the prefix and Z.
OUTLINE Scalar hash_to_scalar(const Sm3 &hasher) {
  Digest high = hasher.derive(0), low = hasher.derive(1);
  warp_converge();
  return scalar_from_hash(
      {{low[1], low[0], high[7], high[6], high[5], high[4], high[3], high[2], high[1], high[0]}});
}

// H1(identity ‖ hid).
OUTLINE Scalar hash_identity(Bytes identity, u32 hid) {
  Sm3 hasher;
  hasher.update_byte(1);
  hasher.update(identity);
  hasher.update_byte(hid);
  return hash_to_scalar(hasher);
}

INLINE Limbs<16> stream_block(const Item &item, u32 block) {
  return chacha20_block(as<Limbs<8>>(item.header().seed), item.header().first_item + item.index, block);
}

INLINE Scalar nonce_from_block([[maybe_unused]] const Item &item, [[maybe_unused]] u32 attempt,
                               const Limbs<16> &block) {
#ifdef SMACCEL_TEST_HOOKS
  if (attempt == 0 && item.index < item.header().fixed_nonces)
    return item.table<Scalar>(TABLE_NONCES)[item.index];
#endif
  Scalar nonce = Scalar::from_wide_integer(block);
  return {select(nonce.limbs, Scalar::one().limbs, mask_of(nonce.limbs.is_zero()))};
}

INLINE Scalar draw_nonce(const Item &item, u32 attempt) {
  return nonce_from_block(item, attempt, stream_block(item, attempt));
}

// [r]Q, where Q = [h1]P1 + Ppub.
INLINE G1 mul_identity_point(const Item &item, const Scalar &h1, const Scalar &nonce) {
  Projective<Fq> sum;
  sum_windows<G1>(sum, false, table_of(item, TABLE_BASE), h1 * nonce);
  sum_windows<G1>(sum, true, table_of(item, TABLE_PUBLIC), nonce);
  return sum.to_affine();
}

// Writes the item's output: the KDF's stream, added to `message` if there is one. Says whether that part of
// the stream was all zero. `following`, if given, reads the stream's next 32 bytes.
OUTLINE bool write_key_stream(const Item &item, const Sm3 &secret, const u32 *message, Limbs<8> *following) {
  KeyStream stream(secret);
  u32 length = item.output_length(), *output = item.output_words(), any = 0, word = 0;
  NO_UNROLL
  for (u32 i = 0; 4 * i < length; i++) {
    word = stream.next_word();
    u32 used = length - 4 * i < 4 ? word & ~(~0u << 8 * (length % 4)) : word;
    any |= used;
    output[i] = message ? used ^ message[i] : used;
  }
  if (following) {
    u32 shift = length % 4 ? 8 * (length % 4) : 32;
    NO_UNROLL
    for (u32 &out : following->words) {
      u32 next = stream.next_word();
      out = u32((u64{next} << 32 | word) >> shift);
      word = next;
    }
  }
  return any == 0;
}

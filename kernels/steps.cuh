// Steps that SM2 and SM9 share: nonces, hashing integers, and writing a derived key.
#pragma once

#include "chacha20.cuh"
#include "item.cuh"
#include "multiply/fixed_base.cuh"

INLINE Table table_of(const Item &item, int which) { return item.table<Limbs<8>>(which); }

// Changes a digest into an integer, or back.
INLINE Limbs<8> reversed(const Limbs<8> &words) {
  return {{words[7], words[6], words[5], words[4], words[3], words[2], words[1], words[0]}};
}

template <class M> OUTLINE void hash_residue(Sm3 &hasher, Residue<M> value) {
  hasher.update(reversed(value.to_integer()));
}

INLINE Limbs<16> stream_block(const Item &item, u32 block) {
  return chacha20_block(as<Limbs<8>>(item.header().seed), item.header().first_item + item.index, block);
}

template <class M>
INLINE Residue<M> nonce_from_block([[maybe_unused]] const Item &item, [[maybe_unused]] u32 attempt,
                                   const Limbs<16> &block) {
#ifdef SMACCEL_TEST_HOOKS
  if (attempt == 0 && item.index < item.header().fixed_nonces)
    return Residue<M>::from_integer(reversed(swap_bytes(table_of(item, TABLE_NONCES)[item.index])));
#endif
  Residue<M> nonce = Residue<M>::from_wide_integer(block);
  return {select(nonce.limbs, Residue<M>::one().limbs, mask_of(nonce.limbs.is_zero()))};
}

template <class M> INLINE Residue<M> draw_nonce(const Item &item, u32 attempt) {
  return nonce_from_block<M>(item, attempt, stream_block(item, attempt));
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

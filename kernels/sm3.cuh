// SM3, and the key derivation function.
#pragma once

#include "constants.cuh"

// Eight big-endian words.
using Digest = Limbs<8>;

// A byte string that starts on a word, and owns the rest of its last word.
struct Bytes {
  const u32 *words;
  u32 length;
};

class Sm3 {
  Digest state = SM3_INITIAL_STATE;
  Limbs<16> block;
  u32 length = 0;
  u32 partial = 0; // its low length % 4 bytes are not yet in the block

  OUTLINE void compress() {
    Limbs<16> w = block;
    u32 a = state[0], b = state[1], c = state[2], d = state[3];
    u32 e = state[4], f = state[5], g = state[6], h = state[7];
    UNROLL
    for (int j = 0; j < 64; j++) {
      auto word = [&](int offset) -> u32 & { return w[(j + offset + 16) % 16]; };
      if (j >= 12) {
        u32 x = word(-12) ^ word(-5) ^ rotate_left(word(1), 15);
        word(4) = x ^ rotate_left(x, 15) ^ rotate_left(x, 23) ^ rotate_left(word(-9), 7) ^ word(-2);
      }
      u32 ss1 = rotate_left(rotate_left(a, 12) + e + SM3_ROUND_CONSTANTS[j], 7);
      u32 tt1 = (j < 16 ? a ^ b ^ c : (a & b) | (c & (a | b))) + d + (ss1 ^ rotate_left(a, 12)) +
                (word(0) ^ word(4));
      u32 tt2 = (j < 16 ? e ^ f ^ g : (e & f) | (~e & g)) + h + ss1 + word(0);
      d = c, c = rotate_left(b, 9), b = a, a = tt1;
      h = g, g = rotate_left(f, 19), f = e, e = tt2 ^ rotate_left(tt2, 9) ^ rotate_left(tt2, 17);
    }
    state = {{state[0] ^ a, state[1] ^ b, state[2] ^ c, state[3] ^ d, state[4] ^ e, state[5] ^ f,
              state[6] ^ g, state[7] ^ h}};
  }

  // Fills, then compresses, so that threads at different places in their blocks still compress together.
  template <class Source> INLINE void update_words(u32 count, Source word_at) {
    u32 shift = 8 * (length % 4), used = length / 4 % 16, last = partial;
    length += 4 * count;
    NO_UNROLL
    for (u32 i = 0; i < count;) {
      NO_UNROLL
      for (; i < count && used < 16; i++, used++) {
        u32 word = word_at(i);
        block[used] = u32((u64{last} << 32 | word) >> shift);
        last = word;
      }
      if (used == 16) {
        compress();
        used = 0;
      }
    }
    partial = last;
  }

public:
  OUTLINE void update_byte(u32 byte) {
    partial = partial << 8 | byte;
    if (length % 4 == 3)
      block[length / 4 % 16] = partial;
    if (++length % 64 == 0)
      compress();
  }

  OUTLINE void update_big_endian(const u32 *words, u32 count) {
    update_words(count, [&](u32 i) { return words[i]; });
  }

  INLINE void update(const Digest &digest) { update_big_endian(digest.words, 8); }

  OUTLINE void update(Bytes bytes) {
    update_words(bytes.length / 4, [&](u32 i) { return swap_bytes(bytes.words[i]); });
    NO_UNROLL
    for (u32 i = 0; i < bytes.length % 4; i++)
      update_byte(bytes.words[bytes.length / 4] >> 8 * i & 0xFF);
  }

  // The digest of what was read. Nothing more may be read after it.
  OUTLINE Digest finish() {
    u32 used = length / 4 % 16, last = (partial << 8 | 0x80) << (24 - 8 * (length % 4));
    UNROLL
    for (u32 i = 0; i < 16; i++)
      block[i] = i < used ? block[i] : i == used ? last : 0;
    if (used >= 14) {
      compress();
      block = {};
    }
    block[14] = length >> 29;
    block[15] = length << 3;
    compress();
    return state;
  }

  // Block `index`, from 0, of the KDF's output for the Z that was read.
  OUTLINE Digest derive(u32 index) const {
    Sm3 copy = *this;
    u32 counter = index + 1;
    copy.update_big_endian(&counter, 1);
    return copy.finish();
  }
};

// Reads the KDF's output from its start, in the order of bytes in memory.
class KeyStream {
  const Sm3 &secret;
  Digest block;
  u32 position = 0;

public:
  INLINE explicit KeyStream(const Sm3 &hashed_secret) : secret(hashed_secret) {}

  INLINE u32 next_word() {
    if (position % 8 == 0)
      block = secret.derive(position / 8);
    return swap_bytes(block[position++ % 8]);
  }
};

// SM4's rounds and key schedule, over T-tables in shared memory.
//
// L is linear and commutes with rotation, so T(word) is the XOR of L(S(byte)) for its four bytes, each
// rotated to its place.
//
// Each bank has its own copy of the tables, and a thread reads only its own bank. So every index takes the
// same time: this is the one place where a secret chooses an address.
#pragma once

#include "../abi.h"
#include "../constants.cuh"

namespace sm4 {

// Words in their big-endian values.
struct Block {
  u32 words[4];
};

INLINE Block operator^(Block a, const Block &b) {
  UNROLL
  for (int i = 0; i < 4; i++)
    a.words[i] ^= b.words[i];
  return a;
}

class Tables {
  // Two tables, with a row of 32 copies for each index. The second's entries are rotated by a byte. Four
  // tables would not fit every card.
  static constexpr u32 ROW_BYTES = 128, TABLE_BYTES = 256 * ROW_BYTES;
  const u8 *rows;
  u32 bank_offset;

  template <u32 BYTE> INLINE u32 entry(u32 word, u32 table) const {
    // byte * ROW_BYTES + bank_offset, as one dot product: that runs on the multiplier, otherwise idle.
    u32 offset = dot_bytes(word, ROW_BYTES << 8 * BYTE, bank_offset);
    return *reinterpret_cast<const u32 *>(rows + offset + TABLE_BYTES * table);
  }

public:
  // Every thread of the block must call this.
  INLINE Tables(u32 thread) : bank_offset(thread % 32 * 4) {
    auto entry = [](u32 place) {
      u32 word = SM4_ROUND_TABLE.words[place / 32 % 256];
      return place < TABLE_BYTES / 4 ? word : rotate_left(word, 8);
    };
    rows = reinterpret_cast<const u8 *>(shared_words<SM4_SHARED_BYTES / 4>(entry));
  }

  // The standard's T, added to `sum`.
  INLINE u32 add_round_function(u32 sum, u32 word) const {
    return sum ^ entry<0>(word, 0) ^ entry<1>(word, 1) ^
           rotate_left(entry<2>(word, 0) ^ entry<3>(word, 1), 16);
  }

  // The standard's T'. An entry's second byte is the S-box's, rotated left by two.
  INLINE u32 key_function(u32 word) const {
    // 0x51 takes byte 1 of each operand, and 0x5410 the low half of each: so the four second bytes.
    u32 low = pick_bytes(entry<0>(word, 0), entry<1>(word, 0), 0x51);
    u32 rotated = pick_bytes(low, pick_bytes(entry<2>(word, 0), entry<3>(word, 0), 0x51), 0x5410);
    // Rotates each byte right by two.
    u32 bytes = blend(rotated << 6, rotated >> 2, 0x3F3F3F3F);
    return bytes ^ rotate_left(bytes, 13) ^ rotate_left(bytes, 23);
  }
};

// Round keys, in registers.
template <bool DECRYPTS> class Cipher {
  const Tables &tables;
  u32 keys[32];

public:
  INLINE Cipher(const Tables &tables, Block key) : tables(tables) {
    u32 *k = key.words;
    UNROLL
    for (int i = 0; i < 4; i++)
      k[i] ^= SM4_KEY_MASKS.words[i];
    UNROLL
    for (int i = 0; i < 32; i++) {
      k[i % 4] ^=
          tables.key_function(k[(i + 1) % 4] ^ k[(i + 2) % 4] ^ k[(i + 3) % 4] ^ SM4_KEY_CONSTANTS.words[i]);
      keys[DECRYPTS ? 31 - i : i] = k[i % 4];
    }
  }

  INLINE Block operator()(Block block) const {
    u32 *x = block.words;
    UNROLL
    for (int i = 0; i < 32; i += 2) {
      // The inputs of rounds i and i + 1 both contain X[i+2] ^ X[i+3], which is computed once.
      u32 common = opaque(x[(i + 2) % 4] ^ x[(i + 3) % 4]);
      x[i % 4] = tables.add_round_function(x[i % 4], x[(i + 1) % 4] ^ common ^ keys[i]);
      x[(i + 1) % 4] = tables.add_round_function(x[(i + 1) % 4], x[i % 4] ^ common ^ keys[i + 1]);
    }
    return {{x[3], x[2], x[1], x[0]}};
  }
};

} // namespace sm4

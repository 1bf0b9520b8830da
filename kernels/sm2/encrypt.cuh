// GM/T 0003.4, sections 6 and 7.
#pragma once

#include "steps.cuh"

namespace sm2 {

// Writes the item's output: `text` added to KDF(x2 ‖ y2). Says whether that stream was all zero.
INLINE bool mask_text(const Item &item, const Point &shared, const u32 *text) {
  Sm3 secret;
  hash_point(secret, shared);
  return write_key_stream(item, secret, text, nullptr);
}

// SM3(x2 ‖ M ‖ y2), in memory order.
INLINE Limbs<8> tag_of(const Point &shared, Bytes message) {
  Sm3 hasher;
  hash_residue(hasher, shared.x);
  hasher.update(message);
  hash_residue(hasher, shared.y);
  return swap_bytes(hasher.finish());
}

// Input: the public key's point. Input string: the message. Output: Encapsulated. Output string: C2.
INLINE void encrypt(const Item &item) {
  Bytes message = item.input_bytes(0);
  Point c1, shared;

  // The warp retries together. A thread that has succeeded repeats its attempt, with the same result.
  u32 attempt = 0;
  bool retry;
  do {
    Scalar k = draw_nonce<SM2_N>(item, attempt);                          // A1
    c1 = base_multiple(item, k);                                          // A2
    shared = multiple(item.input<Point>().to_sum(), k);                   // A4
    retry = mask_text(item, shared, message.words) && message.length > 0; // A5, A6
    attempt += retry;
  } while (warp_any(retry));
  item.output<Encapsulated>() = {as<AbiG1>(c1), as<AbiDigest>(tag_of(shared, message))}; // A7
}

// Input: Sm2DecryptInput. Input string: C2 and C3. Output: which layout fits, from 1, or 0 for none. Output
// string: the message.
INLINE void decrypt(const Item &item) {
  const Sm2DecryptInput &input = item.input<Sm2DecryptInput>();
  Point shared = multiple(as<Point>(input.c1).to_sum(), as<Scalar>(input.d)); // B3
  u32 fitting = 0;
  NO_UNROLL
  for (u32 layout = 0; layout < input.layouts && !fitting; layout++) {
    bool all_zero =
        mask_text(item, shared, item.input_bytes(0).words + input.c2_offsets[layout] / 4); // B4, B5
    Limbs<8> tag = tag_of(shared, {item.output_words(), item.output_length()});            // B6
    if (!all_zero & (tag - as<Limbs<8>>(input.c3[layout])).is_zero())
      fitting = layout + 1;
  }
  item.output<u32>() = fitting;
}

} // namespace sm2

// GM/T 0044.4, sections 6 and 7. For the stream cipher, encapsulation also encrypts and decapsulation
// decrypts.
#pragma once

#include "steps.cuh"

// A hasher that has read the KDF's input C ‖ w ‖ ID.
INLINE Sm3 kdf_input(const G1 &c, const Gt &w, Bytes identity) {
  Sm3 hasher;
  hash_element(hasher, c);
  hash_element(hasher, w);
  hasher.update(identity);
  return hasher;
}

// SM3(C2 ‖ K2), in memory order.
INLINE Limbs<8> tag_of(Bytes c2, const Limbs<8> &tag_key) {
  Sm3 hasher;
  hasher.update(c2);
  hasher.update(swap_bytes(tag_key));
  return swap_bytes(hasher.finish());
}

// Input strings: the identity, and any message. Output: Encapsulated. Output string: the key, or C2.
INLINE void encapsulate(const Item &item) {
  bool encrypts = item.has_mode(MODE_STREAM_CIPHER), retry;
  Bytes identity = item.input_bytes(0);
  Scalar h1 = hash_identity(identity, item.header().hid); // A1
  G1 c;
  Limbs<8> tag_key{};

  // The block retries together. A thread that has succeeded repeats its attempt, with the same result.
  u32 attempt = 0;
  do {
    Scalar r = draw_nonce<N>(item, attempt); // A2
    c = mul_identity_point(item, h1, r);     // A3
    Gt w;
    table_multiple(w, table_of(item, TABLE_G), r); // A4, A5
    const u32 *message = encrypts ? item.input_bytes(1).words : nullptr;
    bool all_zero =
        write_key_stream(item, kdf_input(c, w, identity), message, encrypts ? &tag_key : nullptr); // A6
    retry = all_zero && item.output_length() > 0;
    attempt += retry;
  } while (block_any(retry));

  Limbs<8> tag = encrypts ? tag_of({item.output_words(), item.output_length()}, tag_key) : Limbs<8>{};
  item.output<Encapsulated>() = {as<AbiG1>(c), as<AbiDigest>(tag)};
}

// Input: DecapsulateInput. Input strings: the identity, and any C2. Output: 1 if the output string, which is
// the key or the message, may be used.
INLINE void decapsulate(const Item &item) {
  const DecapsulateInput &input = item.input<DecapsulateInput>();
  bool decrypts = input.is_stream_cipher;
  const G1 &c = as<G1>(input.received.point);
  Gt w;
  pairing(w, c, as<G2>(input.key), item.table<MonicLine>(TABLE_KEY)); // B2

  Bytes c2 = item.input_bytes(1);
  Limbs<8> tag_key;
  Sm3 secret = kdf_input(c, w, item.input_bytes(0));
  bool valid =
      !write_key_stream(item, secret, decrypts ? c2.words : nullptr, decrypts ? &tag_key : nullptr); // B3
  if (decrypts)
    valid &= (tag_of(c2, tag_key) - as<Limbs<8>>(input.received.tag)).is_zero(); // B4
  item.output<u32>() = valid;
}

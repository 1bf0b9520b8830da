// GM/T 0044.2, sections 6 and 7.
#pragma once

#include "steps.cuh"

// H2(M ‖ w), given a hasher that has read 02 ‖ M.
INLINE Scalar challenge(Sm3 message, const Gt &w) {
  hash_element(message, w);
  return hash_to_scalar(message);
}

INLINE Sm3 read_message(Bytes message) {
  Sm3 hasher;
  hasher.update_byte(2);
  hasher.update(message);
  return hasher;
}

// SM3(domain ‖ master public key's fingerprint ‖ key ‖ SM3(02 ‖ M) ‖ 32 bytes of the item's stream).
INLINE Limbs<8> nonce_binding(const Item &item, const G1 &key, Sm3 message) {
  Sm3 hasher;
  hasher.update(Bytes{SM9_NONCE_DOMAIN.words, SM9_NONCE_DOMAIN_LEN});
  hasher.update(bytes_of(item.header().master_fingerprint));
  hash_element(hasher, key);
  hasher.update(message.finish());
  hasher.update(swap_bytes(stream_block(item, 0).slice<8>()));
  return swap_bytes(hasher.finish());
}

// Input: the key. Input string: the message. Output: AbiSignature.
INLINE void sign(const Item &item) {
  const G1 &key = item.input<G1>();
  Sm3 message = read_message(item.input_bytes(0));
  warp_converge();
  Limbs<8> binding = nonce_binding(item, key, message);

  // The block retries together. A thread that has succeeded repeats its attempt, with the same result.
  Scalar h, l;
  u32 attempt = 0;
  do {
    Scalar r = nonce_from_block<N>(item, attempt, chacha20_block(binding, 0, attempt)); // A2
    Gt w;
    table_multiple(w, table_of(item, TABLE_G), r); // A3
    h = challenge(message, w);                     // A4
    l = r - h;                                     // A5
    attempt += l.limbs.is_zero();
  } while (block_any(l.limbs.is_zero()));

  G1 s; // A6
  if (Table table = table_of(item, TABLE_KEY))
    table_multiple(s, table, l);
  else
    s = multiple(key, l);
  item.output<AbiSignature>() = {as<AbiField>(h), as<AbiG1>(s)};
}

// Input: AbiSignature. Input strings: the identity and the message. Output: 1 if it is valid.
//
// w = e([h1]S, P2) · e(S + [h]P1, Ppub), with complete additions.
INLINE void verify(const Item &item) {
  const AbiSignature &signature = item.input<AbiSignature>();
  Scalar h = as<Scalar>(signature.h);
  Projective<Fq> scaled = as<G1>(signature.s).to_sum(), shifted = scaled;
  scalar_mul(scaled, hash_identity(item.input_bytes(0), item.header().hid));
  sum_windows<G1>(shifted, true, table_of(item, TABLE_BASE), h);
  Gt w;
  pairing_product(w, scaled, item.table<MonicLine>(TABLE_BASE_LINES), shifted,
                  item.table<MonicLine>(TABLE_PUBLIC));
  item.output<u32>() = (challenge(read_message(item.input_bytes(1)), w) - h).limbs.is_zero(); // B9
}

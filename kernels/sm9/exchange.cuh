// GM/T 0044.3, section 6.
#pragma once

#include "steps.cuh"

// The nonce r, and R = [r]Q for the peer whose identity is the first input string.
INLINE Ephemeral make_ephemeral(const Item &item) {
  Scalar nonce = draw_nonce<N>(item, 0);
  G1 point = mul_identity_point(item, hash_identity(item.input_bytes(0), item.header().hid), nonce);
  return {as<AbiField>(nonce), as<AbiG1>(point)};
}

// Input string: the peer's identity. Output: Ephemeral.
INLINE void exchange_message(const Item &item) { item.output<Ephemeral>() = make_ephemeral(item); }

// Input: ExchangeInput. Input strings: the initiator's identity and the responder's. Output: ExchangeOutput.
// Output string: the key.
INLINE void exchange_key(const Item &item) {
  bool responds = item.has_mode(MODE_RESPONDER);
  const ExchangeInput &input = item.input<ExchangeInput>();
  const Ephemeral own = responds ? make_ephemeral(item) : input.own;
  const Scalar &nonce = as<Scalar>(own.nonce);

  Gt from_own, from_peer;
  pairing(from_peer, as<G1>(input.peer_point), as<G2>(input.key), item.table<MonicLine>(TABLE_KEY));
  Gt g3 = from_peer;
  scalar_mul(g3, nonce);
  table_multiple(from_own, table_of(item, TABLE_G), nonce);
  const Gt &g1 = responds ? from_peer : from_own, &g2 = responds ? from_own : from_peer;

  auto read_parties = [&](Sm3 &hasher) {
    hasher.update(item.input_bytes(0));
    hasher.update(item.input_bytes(1));
    hash_element(hasher, as<G1>(responds ? input.peer_point : own.point));
    hash_element(hasher, as<G1>(responds ? own.point : input.peer_point));
  };

  Sm3 secret;
  read_parties(secret);
  hash_element(secret, g1);
  hash_element(secret, g2);
  hash_element(secret, g3);
  write_key_stream(item, secret, nullptr, nullptr);
  warp_converge();

  Sm3 transcript;
  hash_element(transcript, g2);
  hash_element(transcript, g3);
  read_parties(transcript);
  Digest inner = transcript.finish();
  auto confirmation = [&](bool by_responder) {
    Sm3 hasher;
    hasher.update_byte(by_responder ? 0x82 : 0x83);
    hash_element(hasher, g1);
    hasher.update(inner);
    return swap_bytes(hasher.finish());
  };
  item.output<ExchangeOutput>() = {own.point, as<AbiDigest>(confirmation(responds)),
                                   as<AbiDigest>(confirmation(!responds))};
}

// GM/T 0003.3, section 6.
#pragma once

#include "steps.cuh"

namespace sm2 {

INLINE Ephemeral make_ephemeral(const Item &item) {
  Scalar nonce = draw_nonce<SM2_N>(item, 0);
  return {as<AbiField>(nonce), as<AbiG1>(base_multiple(item, nonce))};
}

// Output: Ephemeral.
INLINE void exchange_message(const Item &item) { item.output<Ephemeral>() = make_ephemeral(item); }

// The standard's x̄: the low 127 bits of x, with bit 127 set.
INLINE Limbs<8> truncated_x(const Point &point) {
  Limbs<8> x = point.x.to_integer();
  return {{x[0], x[1], x[2], x[3] | 1u << 31}};
}

// key + [x̄]point.
INLINE Jacobian peer_sum(const Point &key, Point point) {
  Limbs<8> x = truncated_x(point);
  Jacobian sum = point.to_sum();
  scalar_mul<false>(sum, Windows(x, 128));
  // Odd digits give [x̄ | 1], so an even x̄ takes the point away again.
  Jacobian less = sum;
  point.negate_if(~0u);
  less.add_distinct(point.to_sum());
  sum.assign_if(less, ~mask_of(x[0]));
  sum.add(key.to_sum());
  return sum;
}

// Input: Sm2ExchangeInput. Output: ExchangeOutput, whose point is (0, 0) if the shared point is infinite.
// Output string: the key.
INLINE void exchange_key(const Item &item) {
  bool responds = item.has_mode(MODE_RESPONDER);
  const Sm2ExchangeInput &input = item.input<Sm2ExchangeInput>();
  const Ephemeral own = responds ? make_ephemeral(item) : input.own;
  Scalar t = Scalar::from_integer(truncated_x(as<Point>(own.point))) * as<Scalar>(own.nonce) +
             as<Scalar>(input.key.d);
  Point shared = multiple(peer_sum(as<Point>(input.peer_key.point), as<Point>(input.peer_point)), t);

  Digest own_z = z_of(input.key.public_key), peer_z = z_of(input.peer_key);
  auto read_identities = [&](Sm3 &hasher) {
    hasher.update(responds ? peer_z : own_z);
    hasher.update(responds ? own_z : peer_z);
  };

  Sm3 secret;
  hash_point(secret, shared);
  read_identities(secret);
  write_key_stream(item, secret, nullptr, nullptr);
  warp_converge();

  Sm3 transcript;
  hash_residue(transcript, shared.x);
  read_identities(transcript);
  hash_point(transcript, as<Point>(responds ? input.peer_point : own.point));
  hash_point(transcript, as<Point>(responds ? own.point : input.peer_point));
  Digest inner = transcript.finish();
  auto confirmation = [&](bool by_responder) {
    Sm3 hasher;
    hasher.update_byte(by_responder ? 2 : 3);
    hash_residue(hasher, shared.y);
    hasher.update(inner);
    return swap_bytes(hasher.finish());
  };
  item.output<ExchangeOutput>() = {shared.y.limbs.is_zero() ? AbiG1{} : own.point,
                                   as<AbiDigest>(confirmation(responds)),
                                   as<AbiDigest>(confirmation(!responds))};
}

} // namespace sm2

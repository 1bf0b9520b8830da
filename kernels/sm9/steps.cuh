// Steps that several of SM9's algorithms share.
#pragma once

#include "../steps.cuh"
#include "fixed_base.cuh"
#include "pairing.cuh"

INLINE void hash_element(Sm3 &hasher, const G1 &point) {
  hash_residue(hasher, point.x);
  hash_residue(hasher, point.y);
}

OUTLINE void hash_element(Sm3 &hasher, const Gt &element) {
  NO_UNROLL
  for (int i = 0; i < 12; i++)
    hash_residue(hasher, element.value.coordinate(ENCODING_ORDER[i]));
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

// [r]Q, where Q = [h1]P1 + Ppub.
INLINE G1 mul_identity_point(const Item &item, const Scalar &h1, const Scalar &nonce) {
  Projective<Fq> sum;
  sum_windows<G1>(sum, false, table_of(item, TABLE_BASE), h1 * nonce);
  sum_windows<G1>(sum, true, table_of(item, TABLE_PUBLIC), nonce);
  return sum.to_affine();
}

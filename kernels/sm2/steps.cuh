// Steps that several of SM2's algorithms share.
#pragma once

#include "../steps.cuh"
#include "point.cuh"

namespace sm2 {

INLINE Jacobian base_sum(const Item &item, const Scalar &scalar) {
  Jacobian sum;
  sum_windows<Point>(sum, false, table_of(item, TABLE_BASE), scalar);
  return sum;
}

INLINE Point base_multiple(const Item &item, const Scalar &scalar) {
  return Point::of(base_sum(item, scalar));
}

INLINE void hash_point(Sm3 &hasher, const Point &point) {
  hash_residue(hasher, point.x);
  hash_residue(hasher, point.y);
}

// Z, for the default identity.
OUTLINE Digest default_z(const Point &point) {
  Sm3 hasher;
  hasher.update(Bytes{SM2_DEFAULT_PREFIX.words, SM2_DEFAULT_PREFIX_LEN});
  hash_point(hasher, point);
  return hasher.finish();
}

INLINE Digest z_of(const Sm2PublicKey &key) {
  const Limbs<8> &kept = as<Limbs<8>>(key.z);
  return kept.is_zero() ? default_z(as<Point>(key.point)) : swap_bytes(kept);
}

} // namespace sm2

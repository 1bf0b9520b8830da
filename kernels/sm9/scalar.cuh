// Integers modulo the order of SM9's groups.
#pragma once

#include "../constants.cuh"
#include "../field/inverse.cuh"

using Scalar = Residue<N>;

// (hash mod (N − 1)) + 1: the last step of H1 and H2.
OUTLINE Scalar scalar_from_hash(Limbs<10> hash) {
  // Barrett's estimate, at most one too small.
  Limbs<3> quotient = multiply<13>(hash, HASH_RECIPROCAL).slice<3>(10);
  Limbs<9> rest = hash.slice<9>() - multiply<9>(HASH_MODULUS, quotient);
  Limbs<9> reduced = rest - HASH_MODULUS.slice<9>();
  return Scalar::from_integer(select(reduced, rest, reduced.sign_mask()).slice<8>() + Limbs<8>{{1}});
}

// Key generation, and GM/T 0003.2, sections 6 and 7. Under MODE_DIGESTS an input string is e itself.
#pragma once

#include "steps.cuh"

namespace sm2 {

// Output: Sm2PrivateKey.
INLINE void generate(const Item &item) {
  Scalar d = draw_nonce<SM2_N>(item, 0);
  d.limbs = select(d.limbs, Scalar::one().limbs, mask_of((d + Scalar::one()).limbs.is_zero()));
  Point point = base_multiple(item, d);
  item.output<Sm2PrivateKey>() = {as<AbiField>(d),
                                  as<AbiField>(invert(d + Scalar::one())),
                                  {as<AbiG1>(point), as<AbiDigest>(swap_bytes(default_z(point)))}};
}

// e = SM3(Z ‖ M).
INLINE Digest digest_of(const Item &item, const Sm2PublicKey &key) {
  Bytes message = item.input_bytes(0);
  Digest digest;
  if (item.has_mode(MODE_DIGESTS)) {
    UNROLL
    for (u32 i = 0; i < 8; i++)
      digest[i] = 4 * i < message.length ? swap_bytes(message.words[i]) : 0;
  } else {
    Sm3 hasher;
    hasher.update(z_of(key));
    hasher.update(message);
    digest = hasher.finish();
  }
  warp_converge();
  return digest;
}

// Input: Sm2PrivateKey. Input string: the message. Output: Sm2Signature.
INLINE void sign(const Item &item) {
  const Sm2PrivateKey &key = item.input<Sm2PrivateKey>();
  Digest digest = digest_of(item, key.public_key); // A1, A2

  Sm3 hasher;
  hasher.update(Bytes{SM2_NONCE_DOMAIN.words, SM2_NONCE_DOMAIN_LEN});
  hash_residue(hasher, as<Scalar>(key.d));
  hasher.update(digest);
  hasher.update(item.has_mode(MODE_DETERMINISTIC) ? Digest{} : swap_bytes(stream_block(item, 0).slice<8>()));
  Limbs<8> binding = swap_bytes(hasher.finish());

  // The warp retries together. A thread that has succeeded repeats its attempt, with the same result.
  Scalar r, s;
  u32 attempt = 0;
  bool retry;
  do {
    Scalar k = nonce_from_block<SM2_N>(item, attempt, chacha20_block(binding, 0, attempt)); // A3
    Jacobian point = base_sum(item, k);                                                     // A4
    r = Scalar::from_integer(reversed(digest)) +
        Scalar::from_integer((point.x * invert(point.z).squared()).to_integer()); // A5
    s = (k + r) * as<Scalar>(key.signing_factor) - r;                             // A6
    retry = r.limbs.is_zero() | (k + r).limbs.is_zero() | s.limbs.is_zero();
    attempt += retry;
  } while (warp_any(retry));
  item.output<Sm2Signature>() = {as<AbiField>(r), as<AbiField>(s)};
}

// B5 to B7. `multiply(key, t)` multiplies the key in place.
template <class Multiply>
INLINE bool is_signed(const Item &item, const Point &key, const Scalar &r, const Scalar &s,
                      const Digest &digest, Multiply multiply) {
  Scalar t = r + s; // B5
  Limbs<8> x = (r - Scalar::from_integer(reversed(digest))).to_integer();
  Jacobian sum = key.to_sum();
  multiply(sum, t);
  sum.add(base_sum(item, s)); // B6

  // B7: both coordinates that reduce to x, scaled by z².
  Fp zz = sum.z.squared();
  auto is_x = [&](const Limbs<8> &candidate) {
    return (Fp::from_integer(candidate) * zz - sum.x).limbs.is_zero();
  };
  Limbs<9> wrapped = x.slice<9>() + SM2_N::prime().slice<9>();
  bool wraps = (wrapped - SM2_P::prime().slice<9>()).sign_mask();
  return !t.limbs.is_zero() && !zz.limbs.is_zero() && (is_x(x) || (wraps && is_x(wrapped.slice<8>())));
}

struct WithoutTable {
  INLINE void operator()(Jacobian &key, const Scalar &t) const { scalar_mul<false>(key, Windows::of(t)); }
};

template <class Multiply> INLINE void verify_by(const Item &item, Multiply multiply) {
  const Sm2VerifyInput &input = item.input<Sm2VerifyInput>();
  item.output<u32>() = is_signed(item, as<Point>(input.key.point), as<Scalar>(input.signature.r),
                                 as<Scalar>(input.signature.s), digest_of(item, input.key), multiply);
}

// Input: Sm2VerifyInput. Input string: the message. Output: 1 if it is valid.
INLINE void verify(const Item &item) { verify_by(item, WithoutTable{}); }

} // namespace sm2

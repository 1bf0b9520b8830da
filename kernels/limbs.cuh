// Little-endian integers of 32-bit limbs, in constant time.
#pragma once

#include "platform.cuh"

template <int N> struct alignas(N % 4 == 0 ? 16 : 4) Limbs {
  u32 words[N];

  INLINE u32 &operator[](int i) { return words[i]; }
  INLINE const u32 &operator[](int i) const { return words[i]; }

  // `Count` limbs from limb `first` on, with zeros past the end.
  template <int Count> INLINE Limbs<Count> slice(int first = 0) const {
    Limbs<Count> out;
    UNROLL
    for (int i = 0; i < Count; i++)
      out[i] = first + i < N ? words[first + i] : 0;
    return out;
  }

  // The 32 bits from bit `start` on.
  INLINE u32 bits(int start) const {
    int limb = start / 32;
    u64 low = limb < N ? words[limb] : 0, high = limb + 1 < N ? words[limb + 1] : 0;
    return u32((high << 32 | low) >> start % 32);
  }

  INLINE Limbs halved() const {
    Limbs out;
    UNROLL
    for (int i = 0; i < N; i++)
      out[i] = bits(32 * i + 1);
    return out;
  }

  INLINE bool is_zero() const {
    u32 any = 0;
    UNROLL
    for (int i = 0; i < N; i++)
      any |= words[i];
    return any == 0;
  }

  // All ones if the top bit is set.
  INLINE u32 sign_mask() const { return u32(i32(words[N - 1]) >> 31); }
};

template <int N> INLINE Limbs<N> operator+(Limbs<N> a, const Limbs<N> &b) {
  CarryChain chain;
  UNROLL
  for (int i = 0; i < N; i++)
    a[i] = chain.add(a[i], b[i]);
  return a;
}

template <int N> INLINE Limbs<N> operator-(Limbs<N> a, const Limbs<N> &b) {
  CarryChain chain;
  UNROLL
  for (int i = 0; i < N; i++)
    a[i] = chain.sub(a[i], b[i]);
  return a;
}

// `b` if the mask is set, and `a` if not.
template <int N> INLINE Limbs<N> select(Limbs<N> a, const Limbs<N> &b, u32 mask) {
  UNROLL
  for (int i = 0; i < N; i++)
    a[i] = blend(a[i], b[i], mask);
  return a;
}

// The low N limbs of a product. For the short or rare products; the field has its own.
template <int N, int A, int B> INLINE Limbs<N> multiply(const Limbs<A> &a, const Limbs<B> &b) {
  Limbs<N> out{};
  UNROLL
  for (int i = 0; i < B; i++) {
    u64 carry = 0;
    UNROLL
    for (int j = 0; j < A; j++) {
      if (i + j < N) {
        carry += u64{a[j]} * b[i] + out[i + j];
        out[i + j] = u32(carry);
        carry >>= 32;
      }
    }
    if (i + A < N)
      out[i + A] = u32(carry);
  }
  return out;
}

// Any value made of field elements, as its limbs.
template <class T> INLINE Limbs<sizeof(T) / 4> &limbs_of(T &value) {
  return reinterpret_cast<Limbs<sizeof(T) / 4> &>(value);
}

template <class T> INLINE const Limbs<sizeof(T) / 4> &limbs_of(const T &value) {
  return reinterpret_cast<const Limbs<sizeof(T) / 4> &>(value);
}

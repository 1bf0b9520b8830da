// Prime fields of 256 bits, in Montgomery form, always fully reduced.
#pragma once

#include "../limbs.cuh"

// A sum of 64-bit products. Those that start at even and at odd limbs are kept apart, so that each is one
// aligned multiply-add and a row of four is one carry chain.
class ProductSum {
  u32 parts[2][17] = {};

  // The limb above a row has only ever taken carries, so it cannot overflow.
  INLINE void add_row(int position, const u32 *every_other_limb, u32 factor, CarryChain chain) {
    u32 *part = parts[position % 2] + position;
    UNROLL
    for (int j = 0; j < 8; j += 2)
      chain.add_product(part[j], part[j + 1], every_other_limb[j], factor);
    part[8] = chain.add(part[8], 0);
  }

public:
  INLINE ProductSum() {}

  INLINE explicit ProductSum(const Limbs<8> &start) {
    UNROLL
    for (int i = 0; i < 8; i++)
      parts[0][i] = start[i];
  }

  // Adds a · factor · 2^(32 · position). Positions must not decrease.
  INLINE void add(int position, const Limbs<8> &a, u32 factor) {
    add_row(position, a.words, factor, {});
    add_row(position + 1, a.words + 1, factor, {});
  }

  // Montgomery's step: adds the multiple of the prime that clears limb `position`.
  template <class M> INLINE void clear_limb(int position) {
    CarryChain chain;
    u32 &limb = parts[position % 2][position];
    limb = chain.add(limb, parts[1 - position % 2][position]);
    u32 factor = limb * M::NEG_INVERSE;
    add_row(position + 1, M::prime().words + 1, factor, chain);
    add_row(position, M::prime().words, factor, {});
  }

  template <int Count> INLINE Limbs<Count> limbs_from(int first) const {
    Limbs<Count> out;
    CarryChain chain;
    UNROLL
    for (int i = 0; i < Count; i++)
      out[i] = chain.add(parts[0][first + i], parts[1][first + i]);
    return out;
  }
};

// Twice the 28 products of unlike limbs, and the 8 squares: 36 multiplications in place of 64.
INLINE Limbs<16> square_of(const Limbs<8> &a) {
  // As in ProductSum, by the parity of the limb that a product starts at.
  u32 parts[2][17] = {};
  UNROLL
  for (int i = 0; i < 7; i++) {
    UNROLL
    for (int first = i + 1; first < i + 3; first++) {
      u32 *part = parts[(i + first) % 2] + i;
      CarryChain chain;
      int j = first;
      UNROLL
      for (; j < 8; j += 2)
        chain.add_product(part[j], part[j + 1], a[j], a[i]);
      if (first < 8)
        part[j] = chain.add(part[j], 0);
    }
  }
  Limbs<16> cross{}, out{};
  CarryChain sum, diagonal;
  UNROLL
  for (int i = 1; i < 16; i++)
    cross[i] = sum.add(parts[0][i], parts[1][i]);
  UNROLL
  for (int i = 1; i < 16; i++)
    out[i] = cross.bits(32 * i - 1);
  UNROLL
  for (int i = 0; i < 8; i++)
    diagonal.add_product(out[2 * i], out[2 * i + 1], a[i], a[i]);
  return out;
}

// A signed sum of products, of magnitude below 64 · P · 2^256, that awaits its one reduction.
using WideResidue = Limbs<17>;

template <class M> struct Residue {
  using Wide = WideResidue;

  Limbs<8> limbs;

  static INLINE Residue one() { return {M::radix()}; }

  // Reduces a value below 2P.
  static INLINE Residue from_below_double(const Limbs<9> &value) {
    Limbs<9> reduced = value - M::prime().template slice<9>();
    return {select(reduced.slice<8>(), value.slice<8>(), reduced.sign_mask())};
  }

  // Reduces a value below 2^264, by a quotient that is at most one too small.
  static INLINE Residue from_small_multiple(const Limbs<9> &value) {
    u32 quotient = u32(u64{value.bits(232)} * M::RECIPROCAL >> 32) >> 23;
    ProductSum multiple;
    multiple.add(0, M::prime(), quotient);
    return from_below_double(value - multiple.limbs_from<9>(0));
  }

  static OUTLINE Residue product(Residue a, Residue b) {
    count_half_multiplications(2);
    ProductSum sum;
    UNROLL
    for (int i = 0; i < 8; i++) {
      sum.add(i, a.limbs, b.limbs[i]);
      sum.clear_limb<M>(i);
    }
    return from_below_double(sum.limbs_from<9>(8));
  }

  static INLINE Wide wide_product(const Residue &a, const Residue &b) {
    count_half_multiplications(1);
    ProductSum sum;
    UNROLL
    for (int i = 0; i < 8; i++)
      sum.add(i, a.limbs, b.limbs[i]);
    return sum.limbs_from<16>(0).slice<17>();
  }

  // Montgomery's division by 2^256, which adds at most P to the signed top half.
  static INLINE Limbs<9> over_radix(const Wide &wide) {
    count_half_multiplications(1);
    ProductSum low(wide.slice<8>());
    UNROLL
    for (int i = 0; i < 8; i++)
      low.clear_limb<M>(i);
    return wide.slice<9>(8) + low.limbs_from<8>(8).slice<9>();
  }

  // Reduces a value from −64P to 65P.
  static INLINE Residue from_signed(const Limbs<9> &value) {
    return from_small_multiple(value + multiply<9>(M::prime(), Limbs<1>{{64}}));
  }

  static INLINE Residue from_wide(const Wide &wide) { return from_signed(over_radix(wide)); }

  static OUTLINE Residue square(Residue a) {
    count_half_multiplications(1);
    return from_below_double(over_radix(square_of(a.limbs).template slice<17>()));
  }

  // Any 256-bit integer, reduced.
  static INLINE Residue from_integer(const Limbs<8> &integer) {
    return product({integer}, {M::radix_squared()});
  }

  static INLINE Residue from_wide_integer(const Limbs<16> &integer) {
    return from_integer(integer.slice<8>()) + product({integer.slice<8>(8)}, {M::radix_cubed()});
  }

  INLINE Limbs<8> to_integer() const { return product(*this, {{{1}}}).limbs; }

  // By value, so that operands in memory are read sixteen bytes at a time.
  friend INLINE Residue operator+(Residue a, Residue b) {
    return from_below_double(a.limbs.template slice<9>() + b.limbs.template slice<9>());
  }

  friend INLINE Residue operator-(Residue a, Residue b) {
    Limbs<9> difference = a.limbs.template slice<9>() - b.limbs.template slice<9>();
    return {difference.slice<8>() + select(Limbs<8>{}, M::prime(), difference[8])};
  }

  INLINE Residue operator-() const { return Residue{} - *this; }
  INLINE Residue operator*(const Residue &other) const { return product(*this, other); }
  INLINE Residue squared() const { return square(*this); }
  INLINE Residue doubled() const { return *this + *this; }

  // The product with a constant below 256.
  INLINE Residue times(u32 factor) const {
    ProductSum multiple;
    multiple.add(0, limbs, factor);
    return from_small_multiple(multiple.limbs_from<9>(0));
  }
};

// The bare pairing, and multiplications in G1, G2 and GT.
#pragma once

#include "steps.cuh"

// Input: PairingInput. Output: an element of GT.
INLINE void bare_pairing(const Item &item) {
  const PairingInput &input = item.input<PairingInput>();
  Gt value;
  pairing(value, as<G1>(input.p), as<G2>(input.q), nullptr);
  item.output<Gt>() = value;
}

// Input: a scalar, then the base. Output: the multiple.
template <class Element> INLINE void mul_variable(const Item &item) {
  struct Input {
    Scalar scalar;
    Element base;
  };
  item.output<Element>() = multiple(item.input<Input>().base, item.input<Input>().scalar);
}

// Input: a scalar. Output: the multiple.
template <class Element> INLINE void mul_fixed(const Item &item) {
  Element result;
  table_multiple(result, table_of(item, TABLE_BASE), item.input<Scalar>());
  item.output<Element>() = result;
}

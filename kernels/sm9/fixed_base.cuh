// Multiples from a table, for G1, G2 and GT. The whole warp must call these together.
#pragma once

#include "../multiply/fixed_base.cuh"
#include "gt.cuh"
#include "point.cuh"
#include "scalar.cuh"

template <class R> INLINE void table_multiple(Affine<R> &out, Table table, const Scalar &scalar) {
  Projective<R> sum;
  sum_windows<Affine<R>>(sum, false, table, scalar);
  out = sum.to_affine();
}

INLINE void table_multiple(Gt &out, Table table, const Scalar &scalar) {
  sum_windows<Torus>(out.value, false, table, scalar);
  out.value.conjugate();
  out.value.conjugate_over_self();
}

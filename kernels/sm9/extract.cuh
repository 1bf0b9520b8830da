// Key extraction. Input string: the identity. Output: the key, or (0, 0) if t1 = 0.
#pragma once

#include "steps.cuh"

template <class Point> INLINE void extract(const Item &item) {
  Scalar secret = as<Scalar>(item.header().master_secret);
  Scalar t1 = hash_identity(item.input_bytes(0), item.header().hid) + secret;
  table_multiple(item.output<Point>(), table_of(item, TABLE_BASE), secret * invert(t1));
}

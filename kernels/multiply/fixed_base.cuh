// Multiples of a base from the table that the host built for it. The whole warp must call these together.
#pragma once

#include "../constants.cuh"
#include "recode.cuh"

// By window, then coordinate, then entry.
using Table = const Limbs<8> *;

// Sets `sum` to [k]base, or adds that to it. An entry is told of the top window, where multiples may meet.
template <class Entry, class M>
OUTLINE void sum_windows(typename Entry::Sum &sum, bool accumulate, Table table, const Residue<M> &scalar) {
  auto digits = OddWindows<WINDOW_BITS>::of(scalar);
  NO_UNROLL
  for (int window = 0; window < WINDOWS; window++) {
    Digit digit = digits[window];
    Entry entry;
    UNROLL
    for (u32 i = 0; i < sizeof(Entry) / sizeof(Limbs<8>); i++, table += ENTRIES)
      reinterpret_cast<Limbs<8> *>(&entry)[i] = warp_lookup(table, digit.index);
    entry.negate_if(digit.negative);
    if (window > 0 || accumulate)
      entry.add_to(sum, window == WINDOWS - 1);
    else
      sum = entry.to_sum();
  }
}

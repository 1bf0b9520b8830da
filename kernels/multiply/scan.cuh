// Constant-time lookup in a table that belongs to one thread.
#pragma once

#include "recode.cuh"

// Reads every entry, whatever the digit.
template <class G, u32 Count> OUTLINE void read_signed_entry(G &entry, const G (&table)[Count], Digit digit) {
  NO_UNROLL
  for (u32 i = 0; i < sizeof(G) / sizeof(Limbs<8>); i++) {
    auto coordinate = [&](u32 index) { return reinterpret_cast<const Limbs<8> *>(&table[index])[i]; };
    Limbs<8> found = coordinate(0);
    UNROLL
    for (u32 index = 1; index < Count; index++)
      found = select(found, coordinate(index), mask_of(index == digit.index));
    reinterpret_cast<Limbs<8> *>(&entry)[i] = found;
  }
  entry.negate_if(digit.negative);
}

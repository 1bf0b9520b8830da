// One thread's view of a launch's buffers.
#pragma once

#include "abi.h"
#include "sm3.cuh"

// A value of the ABI as the kernels' type of the same layout, or the reverse.
template <class To, class From> INLINE const To &as(const From &value) {
  static_assert(sizeof(To) == sizeof(From));
  return reinterpret_cast<const To &>(value);
}

INLINE Bytes bytes_of(const AbiDigest &digest) { return {as<Limbs<8>>(digest).words, sizeof digest}; }

// Changes big-endian words into bytes in memory order, or back.
INLINE Limbs<8> swap_bytes(Limbs<8> digest) {
  UNROLL
  for (u32 &word : digest.words)
    word = swap_bytes(word);
  return digest;
}

struct Item {
  const u8 *input_buffer;
  u8 *output_buffer;
  u32 index;

  INLINE const Header &header() const { return *reinterpret_cast<const Header *>(input_buffer); }

  INLINE bool has_mode(u32 bit) const { return header().mode & bit; }

  template <class T> INLINE const T *table(int which) const {
    u32 offset = header().tables[which];
    return offset ? reinterpret_cast<const T *>(input_buffer + offset) : nullptr;
  }

  template <class T> INLINE const T &input() const {
    return reinterpret_cast<const T *>(input_buffer + header().records)[index * header().record_step];
  }

  template <class T> INLINE T &output() const { return reinterpret_cast<T *>(output_buffer)[index]; }

  INLINE const Spans &spans() const {
    return reinterpret_cast<const Spans *>(input_buffer + header().spans)[index];
  }

  INLINE Bytes input_bytes(int which) const {
    Span span = spans().inputs[which];
    return {reinterpret_cast<const u32 *>(input_buffer + span.offset), span.length};
  }

  INLINE u32 *output_words() const { return reinterpret_cast<u32 *>(output_buffer + spans().output.offset); }
  INLINE u32 output_length() const { return spans().output.length; }
};

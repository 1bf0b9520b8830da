// All that differs between the GPU and the host build, which runs the same kernels in tests.
#pragma once

#include <stdint.h>

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i32 = int32_t;
using i64 = int64_t;

#ifdef __CUDACC__

#define INLINE __device__ __forceinline__
#define OUTLINE __device__ __noinline__
#define CONSTANT __constant__ const
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

INLINE void count_half_multiplications(int) {}

// One run of additions, or of subtractions, through the carry flag. Two runs must not interleave.
class CarryChain {
  bool started = false; // known at compile time, once loops are unrolled

public:
  INLINE u32 add(u32 a, u32 b) {
    if (started)
      asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    else
      asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    started = true;
    return a;
  }

  INLINE u32 sub(u32 a, u32 b) {
    if (started)
      asm volatile("subc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    else
      asm volatile("sub.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    started = true;
    return a;
  }

  // The assembler fuses each pair into one IMAD.WIDE.
  INLINE void add_product(u32 &low, u32 &high, u32 a, u32 b) {
    if (started)
      asm volatile("madc.lo.cc.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(a), "r"(b));
    else
      asm volatile("mad.lo.cc.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(a), "r"(b));
    asm volatile("madc.hi.cc.u32 %0, %1, %2, %0;" : "+r"(high) : "r"(a), "r"(b));
    started = true;
  }
};

// `b` where the mask is set, and `a` elsewhere, as logic that cannot become a branch or a skipped load.
INLINE u32 blend(u32 a, u32 b, u32 mask) {
  asm("lop3.b32 %0, %1, %2, %0, 0xCA;" : "+r"(a) : "r"(mask), "r"(b));
  return a;
}

// Entry `index` of 32. Thread i of the warp loads entry i, whatever the index, and a shuffle then hands each
// thread the words that thread `index` loaded.
template <class Entry> INLINE Entry warp_lookup(const Entry *entries, u32 index) {
  Entry entry = entries[threadIdx.x % 32];
  UNROLL
  for (u32 &word : entry.words)
    word = __shfl_sync(~0u, word, index);
  return entry;
}

INLINE bool warp_any(bool condition) { return __any_sync(~0u, condition); }

// Keeps a block's warps in the same few functions. Fq12's code is larger than the instruction cache, and
// warps that drift apart each miss it alone. Every thread of the block must get here, so a loop around it
// ends by `block_any`.
INLINE void lockstep() { __syncthreads(); }
INLINE bool block_any(bool condition) { return __syncthreads_or(condition); }

// Gathers threads that messages of different lengths have parted.
INLINE void warp_converge() { __syncwarp(); }

// Neighbouring threads that share one job. Their number is a power of two, up to a warp.
struct Team {
  u32 size, member;

  template <class Share> INLINE void each(Share share) const { share(member); }

  // The XOR of the members' words. Every thread of the warp must get here.
  INLINE u32 sum(u32 word) const {
    for (u32 distance = 1; distance < size; distance *= 2)
      word ^= __shfl_xor_sync(~0u, word, distance);
    return word;
  }
};

INLINE u32 swap_bytes(u32 word) { return __byte_perm(word, 0, 0x0123); }

// Each hexadecimal digit of the selector names a byte: 0 to 3 in `a`, and 4 to 7 in `b`.
INLINE u32 pick_bytes(u32 a, u32 b, u32 selector) { return __byte_perm(a, b, selector); }

// `sum` plus the products of matching bytes.
INLINE u32 dot_bytes(u32 a, u32 b, u32 sum) { return __dp4a(a, b, sum); }

// Keeps the compiler from regrouping a sum that is written to be shared.
INLINE u32 opaque(u32 word) {
  asm("" : "+r"(word));
  return word;
}

template <class T> INLINE T *global(u64 address) {
  return static_cast<T *>(__cvta_global_to_generic(address));
}

// The block's shared memory, with word i set to `word(i)`. Every thread of the block must call this, once.
template <u32 COUNT, class Word> INLINE const u32 *shared_words(Word word) {
  extern __shared__ u32 words[];
  for (u32 i = threadIdx.x; i < COUNT; i += blockDim.x)
    words[i] = word(i);
  __syncthreads();
  return words;
}

#else

#define INLINE inline
#define OUTLINE
#define CONSTANT static const
#define UNROLL _Pragma("GCC unroll 9")
#define NO_UNROLL

// A field multiplication is a product and a reduction, which cost about the same.
static thread_local u64 half_multiplications;
INLINE void count_half_multiplications(int count) { half_multiplications += count; }

class CarryChain {
  u32 flag = 0;

public:
  u32 add(u32 a, u32 b) {
    u64 sum = u64{a} + b + flag;
    flag = u32(sum >> 32);
    return u32(sum);
  }

  u32 sub(u32 a, u32 b) {
    u64 difference = u64{a} - b - flag;
    flag = u32(difference >> 63);
    return u32(difference);
  }

  void add_product(u32 &low, u32 &high, u32 a, u32 b) {
    u64 addend = u64{a} * b + flag, sum = (u64{high} << 32 | low) + addend;
    flag = sum < addend;
    low = u32(sum);
    high = u32(sum >> 32);
  }
};

inline u32 blend(u32 a, u32 b, u32 mask) { return a ^ ((a ^ b) & mask); }

// The host runs a warp of one thread.
template <class Entry> Entry warp_lookup(const Entry *entries, u32 index) { return entries[index % 32]; }
inline bool warp_any(bool condition) { return condition; }
inline void warp_converge() {}
inline void lockstep() {}
inline bool block_any(bool condition) { return condition; }

// The first member does every member's share in turn, so its word is the sum already.
struct Team {
  u32 size, member;

  template <class Share> void each(Share share) const {
    for (u32 other = 0; member == 0 && other < size; other++)
      share(other);
  }

  u32 sum(u32 word) const { return word; }
};

inline u32 swap_bytes(u32 word) {
  return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

inline u32 pick_bytes(u32 a, u32 b, u32 selector) {
  auto byte = [=](u32 i) { return u32(u8((u64{b} << 32 | a) >> 8 * (selector >> 4 * i & 7))) << 8 * i; };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

inline u32 dot_bytes(u32 a, u32 b, u32 sum) {
  for (u32 shift = 0; shift < 32; shift += 8)
    sum += u8(a >> shift) * u8(b >> shift);
  return sum;
}

inline u32 opaque(u32 word) { return word; }

template <class T> T *global(u64 address) { return reinterpret_cast<T *>(address); }

template <u32 COUNT, class Word> const u32 *shared_words(Word word) {
  static u32 words[COUNT];
  [[maybe_unused]] static const bool is_filled = [&] {
    for (u32 i = 0; i < COUNT; i++)
      words[i] = word(i);
    return true;
  }();
  return words;
}

#endif

// All ones if the lowest bit is set.
INLINE u32 mask_of(u32 bit) { return 0 - (bit & 1); }

INLINE u32 rotate_left(u32 word, u32 bits) { return word << bits | word >> (32 - bits); }

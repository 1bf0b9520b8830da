// ECB, CBC and CTR. A team of neighbouring threads shares a segment, and takes neighbouring blocks.
#pragma once

#include "cipher.cuh"

namespace sm4 {

INLINE Block read(AbiBlock stored) {
  return {{swap_bytes(stored.words[0]), swap_bytes(stored.words[1]), swap_bytes(stored.words[2]),
           swap_bytes(stored.words[3])}};
}

INLINE AbiBlock stored(const Block &block) {
  return {{swap_bytes(block.words[0]), swap_bytes(block.words[1]), swap_bytes(block.words[2]),
           swap_bytes(block.words[3])}};
}

// One thread's blocks: `first`, and every `stride`th after it.
struct Job {
  Block key, state;
  const AbiBlock *source;
  AbiBlock *target;
  u64 bytes;
  u32 first, stride;

  INLINE u64 blocks() const { return bytes / 16; }
};

template <void (*MODE)(const Tables &, const Job &)> INLINE void run(const u8 *input, u32 thread) {
  Tables tables(thread);
  const Sm4Header &header = *reinterpret_cast<const Sm4Header *>(input);
  if (thread >= header.threads)
    return;

  // The last segment whose team starts at or before this thread.
  const Sm4Segment *segment = reinterpret_cast<const Sm4Segment *>(&header + 1);
  for (u32 count = header.segments; count > 1; count -= count / 2)
    segment += segment[count / 2].first_thread <= thread ? count / 2 : 0;

  MODE(tables, {read(segment->key), read(segment->state), global<AbiBlock>(header.source + segment->offset),
                global<AbiBlock>(header.target + segment->offset), segment->length,
                thread - segment->first_thread, segment->threads});
}

template <bool DECRYPTS> INLINE void ecb(const Tables &tables, const Job &job) {
  Cipher<DECRYPTS> cipher(tables, job.key);
  for (u64 i = job.first; i < job.blocks(); i += job.stride)
    job.target[i] = stored(cipher(read(job.source[i])));
}

// The team must be one thread.
INLINE void cbc_encrypt(const Tables &tables, const Job &job) {
  Cipher<false> cipher(tables, job.key);
  Block previous = job.state;
  for (u64 i = 0; i < job.blocks(); i++) {
    previous = cipher(previous ^ read(job.source[i]));
    job.target[i] = stored(previous);
  }
}

// In place, the team must be one thread: a block's neighbour would overwrite it.
INLINE void cbc_decrypt(const Tables &tables, const Job &job) {
  Cipher<true> cipher(tables, job.key);
  Block previous = job.state;
  for (u64 i = job.first; i < job.blocks(); i += job.stride) {
    if (job.stride > 1 && i > 0)
      previous = read(job.source[i - 1]);
    Block block = read(job.source[i]);
    job.target[i] = stored(cipher(block) ^ previous);
    previous = block;
  }
}

INLINE Block plus(const Block &counter, u64 blocks) {
  CarryChain chain;
  u32 d = chain.add(counter.words[3], u32(blocks)), c = chain.add(counter.words[2], u32(blocks >> 32));
  u32 b = chain.add(counter.words[1], 0), a = chain.add(counter.words[0], 0);
  return {{a, b, c, d}};
}

INLINE void ctr(const Tables &tables, const Job &job) {
  Cipher<false> cipher(tables, job.key);
  for (u64 i = job.first; 16 * i < job.bytes; i += job.stride) {
    Block stream = cipher(plus(job.state, i));
    if (i < job.blocks()) {
      job.target[i] = stored(stream ^ read(job.source[i]));
      continue;
    }
    const u8 *source = reinterpret_cast<const u8 *>(job.source + i);
    u8 *target = reinterpret_cast<u8 *>(job.target + i);
    UNROLL
    for (u32 byte = 0; byte < 15; byte++)
      if (byte < job.bytes % 16)
        target[byte] = source[byte] ^ u8(stream.words[byte / 4] >> (24 - byte % 4 * 8));
  }
}

} // namespace sm4

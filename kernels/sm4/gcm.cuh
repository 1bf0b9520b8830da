// GCM. A team shares a packet, and each member takes every `size`th block.
//
// GHASH is a polynomial in its key H. A member evaluates its own terms in H^size, and multiplies by the power
// of H that its last term lacks. The team's sum is then the hash.
#pragma once

#include "ghash.cuh"
#include "modes.cuh"

namespace sm4 {

// Up to 16 bytes at any address, followed by zeros.
INLINE Block read_bytes(const u8 *bytes, u32 count) {
  if (count == 16 && reinterpret_cast<uintptr_t>(bytes) % 16 == 0)
    return read(*reinterpret_cast<const AbiBlock *>(bytes));
  Block block = {};
  UNROLL
  for (u32 i = 0; i < 16; i++)
    if (i < count)
      block.words[i / 4] |= u32{bytes[i]} << (24 - i % 4 * 8);
  return block;
}

INLINE void write_bytes(u8 *bytes, u32 count, const Block &block) {
  if (count == 16 && reinterpret_cast<uintptr_t>(bytes) % 16 == 0) {
    *reinterpret_cast<AbiBlock *>(bytes) = stored(block);
    return;
  }
  UNROLL
  for (u32 i = 0; i < 16; i++)
    if (i < count)
      bytes[i] = u8(block.words[i / 4] >> (24 - i % 4 * 8));
}

INLINE Block first_bytes(Block block, u32 count) {
  UNROLL
  for (u32 i = 0; i < 4; i++)
    if (count < 4 * i + 4)
      block.words[i] &= count > 4 * i ? ~(~0u >> 8 * (count - 4 * i)) : 0;
  return block;
}

INLINE Block lengths_in_bits(u64 first, u64 second) {
  return {{u32(first >> 29), u32(first << 3), u32(second >> 29), u32(second << 3)}};
}

// Bytes whose last block may be short.
struct Blocks {
  const u8 *bytes;
  u64 length;

  INLINE i64 count() const { return i64((length + 15) / 16); }
  INLINE u32 length_of(i64 i) const { return u64(i) < length / 16 ? 16 : u32(length % 16); }
  INLINE Block operator[](i64 i) const { return read_bytes(bytes + 16 * i, length_of(i)); }
};

class Gcm {
  Cipher<false> cipher;
  Block hash_key, first_counter;
  Blocks associated;

  // A member's first block, which is negative if it sits the first turn out. So each turn writes whole lines
  // of the target, which matters when that lies across the link.
  INLINE i64 start(u32 member) const {
    return i64{member} - i64(reinterpret_cast<uintptr_t>(target) / 16 & (team.size - 1));
  }

public:
  Team team;
  Blocks source;
  u8 *target;

  INLINE Gcm(const Tables &tables, Team team, const GcmPacket &packet, const u8 *input)
      : cipher(tables, read(packet.key)), hash_key(cipher({})),
        first_counter(read({{packet.usual_nonce[0], packet.usual_nonce[1], packet.usual_nonce[2], 1 << 24}})),
        associated{input + packet.strings, packet.associated_length}, team(team),
        source{global<u8>(packet.source), packet.length}, target(global<u8>(packet.target)) {
    if (packet.nonce_length == GCM_USUAL_NONCE_BYTES)
      return;
    Blocks nonce = {associated.bytes + 16 * associated.count(), packet.nonce_length};
    first_counter = {};
    NO_UNROLL
    for (i64 i = 0; i <= nonce.count(); i++)
      first_counter = field_product(
          first_counter ^ (i < nonce.count() ? nonce[i] : lengths_in_bits(0, nonce.length)), hash_key);
  }

  // Block -1 masks the tag.
  INLINE Block key_stream(i64 i) const {
    Block counter = first_counter;
    counter.words[3] += u32(i + 1);
    return cipher(counter);
  }

  // Writes a block of the target, and returns it without the bytes past the end.
  INLINE Block crypt(i64 i) const {
    Block block = source[i];
    block = first_bytes(block ^ key_stream(i), source.length_of(i));
    write_bytes(target + 16 * i, source.length_of(i), block);
    return block;
  }

  template <class Step> INLINE void for_own_blocks(u32 member, Step step) const {
    NO_UNROLL
    for (i64 i = start(member); i < source.count(); i += team.size)
      if (i >= 0)
        step(i);
  }

  // Calls `ciphertext` once for each block. Every thread of the warp must get here.
  template <class Ciphertext> INLINE Block tag(Ciphertext ciphertext) const {
    Block hash = {};
    team.each([&](u32 member) {
      // The associated data has the places before block 0, and the lengths the one after the last.
      u32 terms_after = u32(source.count() - start(member)) & (team.size - 1);
      Block stride = hash_key, lacking = hash_key, sum = {};
      NO_UNROLL
      for (u32 bit = 1; bit < team.size; bit *= 2) {
        if (terms_after & bit)
          lacking = field_product(lacking, stride);
        stride = field_product(stride, stride);
      }

      NO_UNROLL
      for (i64 i = (start(member) + associated.count()) & (team.size - 1); i < associated.count();
           i += team.size)
        sum = field_product(sum, stride) ^ associated[i];
      warp_converge();
      for_own_blocks(member, [&](i64 i) {
        Block block = ciphertext(i);
        sum = field_product(sum, stride) ^ block;
      });
      warp_converge();
      if (terms_after == 0)
        sum = field_product(sum, stride) ^ lengths_in_bits(associated.length, source.length);
      hash = hash ^ field_product(sum, lacking);
    });
    UNROLL
    for (u32 &word : hash.words)
      word = team.sum(word);
    return hash ^ key_stream(-1);
  }
};

INLINE void seal(const Gcm &gcm, const GcmHeader &header, u32 *) {
  Block tag = gcm.tag([&](i64 i) { return gcm.crypt(i); });
  if (gcm.team.member == 0)
    write_bytes(gcm.target + gcm.source.length, header.tag_length, tag);
}

// Decrypts nothing until the tag has passed.
INLINE void open(const Gcm &gcm, const GcmHeader &header, u32 *verdict) {
  Block expected = first_bytes(gcm.tag([&](i64 i) { return gcm.source[i]; }), header.tag_length);
  Block difference = expected ^ read_bytes(gcm.source.bytes + gcm.source.length, header.tag_length);
  const u32 *words = difference.words;
  bool has_passed = opaque(words[0] | words[1] | words[2] | words[3]) == 0;
  if (verdict && gcm.team.member == 0)
    *verdict = has_passed ? u32{GCM_PASSED} : 0;

  Blocks kept = {global<u8>(reinterpret_cast<uintptr_t>(gcm.target) + header.mirror), gcm.source.length};
  gcm.team.each([&](u32 member) {
    if (has_passed)
      gcm.for_own_blocks(member, [&](i64 i) { gcm.crypt(i); });
    else if (header.mirror != 0)
      gcm.for_own_blocks(member,
                         [&](i64 i) { write_bytes(gcm.target + 16 * i, kept.length_of(i), kept[i]); });
  });
}

template <void (*DIRECTION)(const Gcm &, const GcmHeader &, u32 *)>
INLINE void run_gcm(const u8 *input, u8 *output, u32 thread) {
  Tables tables(thread);
  GcmHeader header = *reinterpret_cast<const GcmHeader *>(input);
  Team team = {header.team, thread % header.team};
  u32 index = thread / header.team;

  // Threads past the end take an empty packet with no tag, so that their warps are whole at each shuffle.
  bool is_real = index < header.packets;
  GcmPacket packet = {};
  if (is_real)
    packet = reinterpret_cast<const GcmPacket *>(input + sizeof header)[index];
  else
    header.tag_length = 0;
  DIRECTION(Gcm(tables, team, packet, input), header,
            is_real ? reinterpret_cast<u32 *>(output) + index : nullptr);
}

} // namespace sm4

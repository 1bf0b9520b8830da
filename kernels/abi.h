/* The contract between the host and the kernels. src/cuda/abi.rs is generated from this file.
 *
 * A kernel takes an input buffer and an output buffer. SM4's are described at the end. The others run one
 * thread for each item.
 *
 *   input:   Header, tables, one Spans an item, one input record an item, byte strings
 *   output:  one output record an item, byte strings
 *
 * A block is any number of whole warps, up to BLOCK_THREADS. The host pads the items past the end of the last
 * block with zeroed records, which every kernel must survive. So no thread leaves early, and every warp and
 * block is whole at every shuffle and barrier. */
#pragma once

#include <stdint.h>

#define ABI_ALIGNED __attribute__((aligned(16)))

enum { WARP_THREADS = 32, BLOCK_THREADS = 256 };

/* An element of a prime field: little-endian, in Montgomery form for 2^256, fully reduced. */
typedef struct ABI_ALIGNED {
  uint32_t limbs[8];
} AbiField;

/* A point of SM9's G1, or of SM2's curve. */
typedef struct {
  AbiField coordinates[2];
} AbiG1;

typedef struct {
  AbiField coordinates[4];
} AbiG2;

typedef struct {
  AbiField coordinates[12];
} AbiGt;

typedef struct ABI_ALIGNED {
  uint8_t bytes[32];
} AbiDigest;

/* The offset is a multiple of four, and the bytes up to the next multiple belong to the span. */
typedef struct {
  uint32_t offset;
  uint32_t length;
} Span;

/* An item's byte strings. Each kernel says what they are. */
typedef struct {
  Span inputs[2];
  Span output;
} Spans;

/* Indices into Header.tables. */
enum {
  TABLE_BASE,       /* multiples of a generator, or of a caller's base */
  TABLE_BASE_LINES, /* the lines of P2 */
  TABLE_PUBLIC,     /* the master public key: multiples in G1, lines in G2 */
  TABLE_G,          /* powers of the standard's g */
  TABLE_KEY,        /* the user key that all items share: multiples in G1, lines in G2 */
  TABLE_NONCES,     /* the first fixed_nonces nonces, big-endian, in test builds alone */
  TABLE_COUNT
};

/* Bits of Header.mode. */
enum { MODE_STREAM_CIPHER = 1, MODE_RESPONDER = 2, MODE_DIGESTS = 4, MODE_DETERMINISTIC = 8 };

typedef struct {
  AbiDigest seed;
  AbiDigest master_fingerprint;
  AbiField master_secret;
  /* The place of this launch's first item in its batch, which is its ChaCha20 stream. */
  uint64_t first_item;
  uint32_t hid;
  uint32_t mode;
  uint32_t fixed_nonces;
  /* Offsets into the input. A table at 0 is absent. */
  uint32_t spans;
  uint32_t records;
  uint32_t tables[TABLE_COUNT];
  /* 1, or 0 if all items share the one record. */
  uint32_t record_step;
  uint32_t unused[2];
} Header;

typedef struct {
  AbiField h;
  AbiG1 s;
} AbiSignature;

typedef struct {
  AbiG1 point;
  AbiDigest tag;
} Encapsulated;

typedef struct {
  AbiG2 key;
  Encapsulated received;
  uint32_t is_stream_cipher;
  uint32_t unused[3];
} DecapsulateInput;

typedef struct {
  AbiField nonce;
  AbiG1 point;
} Ephemeral;

typedef struct {
  AbiG2 key;
  AbiG1 peer_point;
  Ephemeral own; /* a responder makes its own instead */
} ExchangeInput;

typedef struct {
  AbiG1 point;
  AbiDigest own_confirmation;
  AbiDigest peer_confirmation;
} ExchangeOutput;

typedef struct {
  AbiG1 p;
  AbiG2 q;
} PairingInput;

typedef struct {
  AbiG1 point;
  AbiDigest z; /* all zero if the kernel is to compute it, for the default identity */
} Sm2PublicKey;

typedef struct {
  AbiField d;
  AbiField signing_factor;
  Sm2PublicKey public_key;
} Sm2PrivateKey;

typedef struct {
  AbiField r;
  AbiField s;
} Sm2Signature;

typedef struct {
  Sm2PublicKey key;
  Sm2Signature signature;
} Sm2VerifyInput;

/* Big-endian integers, as they came: the kernel validates them. */
typedef struct {
  AbiDigest key[2];
  AbiDigest signature[2];
} Sm2WireInput;

enum { WIRE_FORGED, WIRE_VALID, WIRE_MALFORMED };

/* The layout that was named, then the other raw one if `layouts` is 2. */
typedef struct {
  AbiField d;
  AbiG1 c1;
  AbiDigest c3[2];
  uint32_t c2_offsets[2];
  uint32_t layouts;
  uint32_t unused;
} Sm2DecryptInput;

typedef struct {
  Sm2PrivateKey key;
  Sm2PublicKey peer_key;
  AbiG1 peer_point;
  Ephemeral own; /* a responder makes its own instead */
} Sm2ExchangeInput;

/* SM4's input is an Sm4Header, then its segments in the order of their threads, none without any. The data is
 * wherever the header says. Its addresses and the segments' offsets are multiples of 16. */
enum { SM4_BLOCK_THREADS = 512, SM4_SHARED_BYTES = 65536 };

typedef struct ABI_ALIGNED {
  uint32_t words[4];
} AbiBlock;

typedef struct ABI_ALIGNED {
  uint64_t source;
  uint64_t target;
  uint32_t segments;
  uint32_t threads;
  uint32_t unused[2];
} Sm4Header;

typedef struct {
  AbiBlock key;
  AbiBlock state; /* the counter, or the block before the first */
  uint64_t offset;
  uint64_t length;
  uint32_t first_thread;
  uint32_t threads;
  uint32_t unused[2];
} Sm4Segment;

/* GCM's input is a GcmHeader, one GcmPacket a packet, then the byte strings that those name. Decryption's
 * output starts with one word a packet: GCM_PASSED, or 0 if the tag was wrong, and then no plaintext is
 * written. */
enum { GCM_PASSED = 0x50415353, GCM_USUAL_NONCE_BYTES = 12 };

typedef struct ABI_ALIGNED {
  uint32_t packets;
  uint16_t team; /* threads a packet: a power of two, up to a warp */
  uint16_t tag_length;
  /* If not 0, each target will be copied to its address plus this, so a failed packet's gets the bytes there.
   */
  uint64_t mirror;
} GcmHeader;

typedef struct {
  AbiBlock key;
  uint32_t usual_nonce[3];
  uint32_t nonce_length;
  uint64_t source; /* addresses, best multiples of 16; a ciphertext is followed by its tag */
  uint64_t target;
  uint64_t length; /* without the tag */
  uint32_t
      strings; /* where the input has the associated data, then any other nonce, each at a multiple of 16 */
  uint32_t associated_length;
} GcmPacket;

// Every kernel: its name, its body, and the shape of its blocks, which caps its registers. Those that work in
// Fq12 run in `lockstep`, as one block a multiprocessor; more threads would push their stacks out of the
// cache.
#pragma once

#include "sm2/encrypt.cuh"
#include "sm2/exchange.cuh"
#include "sm2/prepared.cuh"
#include "sm2/sign.cuh"
#include "sm2/wire.cuh"
#include "sm4/gcm.cuh"
#include "sm4/modes.cuh"
#include "sm9/encrypt.cuh"
#include "sm9/exchange.cuh"
#include "sm9/extract.cuh"
#include "sm9/group.cuh"
#include "sm9/sign.cuh"

#define FOR_EACH_KERNEL(KERNEL)                                                                              \
  KERNEL(sm2_generate, sm2::generate, SEVERAL_BLOCKS)                                                        \
  KERNEL(sm2_sign, sm2::sign, SEVERAL_BLOCKS)                                                                \
  KERNEL(sm2_verify, sm2::verify, SEVERAL_BLOCKS)                                                            \
  KERNEL(sm2_verify_wire, sm2::verify_wire, SEVERAL_BLOCKS)                                                  \
  KERNEL(sm2_verify_prepared, sm2::verify_prepared, SEVERAL_BLOCKS)                                          \
  KERNEL(sm2_encrypt, sm2::encrypt, SEVERAL_BLOCKS)                                                          \
  KERNEL(sm2_decrypt, sm2::decrypt, SEVERAL_BLOCKS)                                                          \
  KERNEL(sm2_initiate, sm2::exchange_message, SEVERAL_BLOCKS)                                                \
  KERNEL(sm2_exchange_key, sm2::exchange_key, SEVERAL_BLOCKS)                                                \
  KERNEL(sm9_g1_extract, extract<G1>, SEVERAL_BLOCKS)                                                        \
  KERNEL(sm9_g2_extract, extract<G2>, SEVERAL_BLOCKS)                                                        \
  KERNEL(sm9_sign, sign, ONE_BLOCK)                                                                          \
  KERNEL(sm9_verify, verify, ONE_BLOCK)                                                                      \
  KERNEL(sm9_encapsulate, encapsulate, ONE_BLOCK)                                                            \
  KERNEL(sm9_decapsulate, decapsulate, ONE_BLOCK)                                                            \
  KERNEL(sm9_initiate, exchange_message, SEVERAL_BLOCKS)                                                     \
  KERNEL(sm9_exchange_key, exchange_key, ONE_BLOCK)                                                          \
  KERNEL(sm9_pairing, bare_pairing, ONE_BLOCK)                                                               \
  KERNEL(sm9_g1_mul, mul_variable<G1>, SEVERAL_BLOCKS)                                                       \
  KERNEL(sm9_g2_mul, mul_variable<G2>, ONE_BLOCK)                                                            \
  KERNEL(sm9_gt_mul, mul_variable<Gt>, ONE_BLOCK)                                                            \
  KERNEL(sm9_g1_mul_fixed, mul_fixed<G1>, SEVERAL_BLOCKS)                                                    \
  KERNEL(sm9_g2_mul_fixed, mul_fixed<G2>, SEVERAL_BLOCKS)                                                    \
  KERNEL(sm9_gt_mul_fixed, mul_fixed<Gt>, ONE_BLOCK)

#define FOR_EACH_SM4_KERNEL(KERNEL)                                                                          \
  KERNEL(sm4_ecb_encrypt, sm4::ecb<false>)                                                                   \
  KERNEL(sm4_ecb_decrypt, sm4::ecb<true>)                                                                    \
  KERNEL(sm4_cbc_encrypt, sm4::cbc_encrypt)                                                                  \
  KERNEL(sm4_cbc_decrypt, sm4::cbc_decrypt)                                                                  \
  KERNEL(sm4_ctr, sm4::ctr)

#define FOR_EACH_GCM_KERNEL(KERNEL)                                                                          \
  KERNEL(sm4_gcm_encrypt, sm4::seal)                                                                         \
  KERNEL(sm4_gcm_decrypt, sm4::open)

// Every kernel: its name, its body, and how many blocks must fit a multiprocessor, which caps its registers.
// Kernels that work in Fq12 measured faster with 255 registers than with more warps.
#pragma once

#include "sm2/encrypt.cuh"
#include "sm2/exchange.cuh"
#include "sm2/sign.cuh"
#include "sm4/modes.cuh"
#include "sm9/encrypt.cuh"
#include "sm9/exchange.cuh"
#include "sm9/extract.cuh"
#include "sm9/group.cuh"
#include "sm9/sign.cuh"

#define FOR_EACH_KERNEL(KERNEL)                                                                              \
  KERNEL(sm2_generate, sm2::generate, 4)                                                                     \
  KERNEL(sm2_sign, sm2::sign, 4)                                                                             \
  KERNEL(sm2_verify, sm2::verify, 4)                                                                         \
  KERNEL(sm2_encrypt, sm2::encrypt, 4)                                                                       \
  KERNEL(sm2_decrypt, sm2::decrypt, 4)                                                                       \
  KERNEL(sm2_initiate, sm2::exchange_message, 4)                                                             \
  KERNEL(sm2_exchange_key, sm2::exchange_key, 4)                                                             \
  KERNEL(sm9_g1_extract, extract<G1>, 4)                                                                     \
  KERNEL(sm9_g2_extract, extract<G2>, 4)                                                                     \
  KERNEL(sm9_sign, sign, 2)                                                                                  \
  KERNEL(sm9_verify, verify, 2)                                                                              \
  KERNEL(sm9_encapsulate, encapsulate, 2)                                                                    \
  KERNEL(sm9_decapsulate, decapsulate, 2)                                                                    \
  KERNEL(sm9_initiate, exchange_message, 4)                                                                  \
  KERNEL(sm9_exchange_key, exchange_key, 2)                                                                  \
  KERNEL(sm9_pairing, bare_pairing, 2)                                                                       \
  KERNEL(sm9_g1_mul, mul_variable<G1>, 4)                                                                    \
  KERNEL(sm9_g2_mul, mul_variable<G2>, 2)                                                                    \
  KERNEL(sm9_gt_mul, mul_variable<Gt>, 2)                                                                    \
  KERNEL(sm9_g1_mul_fixed, mul_fixed<G1>, 4)                                                                 \
  KERNEL(sm9_g2_mul_fixed, mul_fixed<G2>, 4)                                                                 \
  KERNEL(sm9_gt_mul_fixed, mul_fixed<Gt>, 2)

#define FOR_EACH_SM4_KERNEL(KERNEL)                                                                          \
  KERNEL(sm4_ecb_encrypt, sm4::ecb<false>)                                                                   \
  KERNEL(sm4_ecb_decrypt, sm4::ecb<true>)                                                                    \
  KERNEL(sm4_cbc_encrypt, sm4::cbc_encrypt)                                                                  \
  KERNEL(sm4_cbc_decrypt, sm4::cbc_decrypt)                                                                  \
  KERNEL(sm4_ctr, sm4::ctr)

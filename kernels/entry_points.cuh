// Every kernel: its name, its body, and how many blocks must fit a multiprocessor, which caps its registers.
#pragma once

#include "sm9/encrypt.cuh"
#include "sm9/exchange.cuh"
#include "sm9/extract.cuh"
#include "sm9/group.cuh"
#include "sm9/sign.cuh"

#ifndef BLOCKS_FQ
#define BLOCKS_FQ 4
#define BLOCKS_FQ2 2
#define BLOCKS_FQ12 2
#endif

#define FOR_EACH_KERNEL(KERNEL)                                                                              \
  KERNEL(sm9_g1_extract, extract<G1>, BLOCKS_FQ)                                                             \
  KERNEL(sm9_g2_extract, extract<G2>, BLOCKS_FQ2)                                                            \
  KERNEL(sm9_sign, sign, BLOCKS_FQ12)                                                                        \
  KERNEL(sm9_verify, verify, BLOCKS_FQ12)                                                                    \
  KERNEL(sm9_encapsulate, encapsulate, BLOCKS_FQ12)                                                          \
  KERNEL(sm9_decapsulate, decapsulate, BLOCKS_FQ12)                                                          \
  KERNEL(sm9_exchange_message, exchange_message, BLOCKS_FQ)                                                  \
  KERNEL(sm9_exchange_key, exchange_key, BLOCKS_FQ12)                                                        \
  KERNEL(sm9_pairing, bare_pairing, BLOCKS_FQ12)                                                             \
  KERNEL(sm9_g1_mul, mul_variable<G1>, BLOCKS_FQ)                                                            \
  KERNEL(sm9_g2_mul, mul_variable<G2>, BLOCKS_FQ2)                                                           \
  KERNEL(sm9_gt_mul, mul_variable<Gt>, BLOCKS_FQ12)                                                          \
  KERNEL(sm9_g1_mul_fixed, mul_fixed<G1>, BLOCKS_FQ)                                                         \
  KERNEL(sm9_g2_mul_fixed, mul_fixed<G2>, BLOCKS_FQ2)                                                        \
  KERNEL(sm9_gt_mul_fixed, mul_fixed<Gt>, BLOCKS_FQ12)

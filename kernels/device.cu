// The kernels, for a GPU.
#include "entry_points.cuh"

#define DEFINE_KERNEL(name, body, blocks)                                                                    \
  extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, blocks) name(const u8 *input, u8 *output) {    \
    body(Item{input, output, blockIdx.x * BLOCK_THREADS + threadIdx.x});                                     \
  }

FOR_EACH_KERNEL(DEFINE_KERNEL)

#define DEFINE_SM4_KERNEL(name, mode)                                                                        \
  extern "C" __global__ void __launch_bounds__(SM4_BLOCK_THREADS, 2) name(const u8 *input, u8 *) {           \
    sm4::run<mode>(input, blockIdx.x * SM4_BLOCK_THREADS + threadIdx.x);                                     \
  }

FOR_EACH_SM4_KERNEL(DEFINE_SM4_KERNEL)

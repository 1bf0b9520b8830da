// The kernels, for a GPU.
#include "entry_points.cuh"

#define ONE_BLOCK __launch_bounds__(BLOCK_THREADS, 1)
#define SEVERAL_BLOCKS __launch_bounds__(BLOCK_THREADS / 2, 4)

#define DEFINE_KERNEL(name, body, shape)                                                                     \
  extern "C" __global__ void shape name(const u8 *input, u8 *output) {                                       \
    body(Item{input, output, blockIdx.x * blockDim.x + threadIdx.x});                                        \
  }

FOR_EACH_KERNEL(DEFINE_KERNEL)

#define DEFINE_SM4_KERNEL(name, mode)                                                                        \
  extern "C" __global__ void __launch_bounds__(SM4_BLOCK_THREADS, 2) name(const u8 *input, u8 *) {           \
    sm4::run<mode>(input, blockIdx.x * SM4_BLOCK_THREADS + threadIdx.x);                                     \
  }

FOR_EACH_SM4_KERNEL(DEFINE_SM4_KERNEL)

// One block a multiprocessor leaves registers for both the round keys and the hash key's parts.
#define DEFINE_GCM_KERNEL(name, direction)                                                                   \
  extern "C" __global__ void __launch_bounds__(SM4_BLOCK_THREADS, 1) name(const u8 *input, u8 *output) {     \
    sm4::run_gcm<direction>(input, output, blockIdx.x * SM4_BLOCK_THREADS + threadIdx.x);                    \
  }

FOR_EACH_GCM_KERNEL(DEFINE_GCM_KERNEL)

// The kernels, for the host: a test aid.
#include <string.h>

// A library must not claim names as common as `add` and `sign`.
#include <stdint.h>
namespace {
#include "entry_points.cuh"
}

// Runs one thread of a kernel. Returns false if there is none of that name.
extern "C" bool smaccel_run_thread(const char *kernel, const uint8_t *input, uint8_t *output,
                                   uint32_t thread) {
#define RUN_IF_NAMED(name, body, shape)                                                                      \
  if (strcmp(kernel, #name) == 0) {                                                                          \
    body(Item{input, output, thread});                                                                       \
    return true;                                                                                             \
  }
  FOR_EACH_KERNEL(RUN_IF_NAMED)
#define RUN_SM4_IF_NAMED(name, mode)                                                                         \
  if (strcmp(kernel, #name) == 0) {                                                                          \
    sm4::run<mode>(input, thread);                                                                           \
    return true;                                                                                             \
  }
  FOR_EACH_SM4_KERNEL(RUN_SM4_IF_NAMED)
#define RUN_GCM_IF_NAMED(name, direction)                                                                    \
  if (strcmp(kernel, #name) == 0) {                                                                          \
    sm4::run_gcm<direction>(input, output, thread);                                                          \
    return true;                                                                                             \
  }
  FOR_EACH_GCM_KERNEL(RUN_GCM_IF_NAMED)
  return false;
}

extern "C" uint64_t smaccel_half_multiplications() { return half_multiplications; }

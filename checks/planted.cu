// Kernels with leaks and faults that the GPU's checks must find. The argument is `fixed`, `random`, or the
// name of one of compute-sanitizer's tools.
#include <random>
#include <string>
#include <vector>

constexpr unsigned THREADS = 256;

extern "C" __global__ void planted_branch(unsigned *words) {
  unsigned word = words[threadIdx.x];
  for (unsigned rounds = word % 4; rounds > 0; rounds--)
    word = word * word + 1;
  words[THREADS + threadIdx.x] = word;
}

extern "C" __global__ void planted_lookup(unsigned *words) {
  words[THREADS + threadIdx.x] = words[words[threadIdx.x] % THREADS];
}

// One copy of a table, where the real kernels keep one in each bank.
extern "C" __global__ void planted_conflict(unsigned *words) {
  __shared__ unsigned table[THREADS];
  table[threadIdx.x] = threadIdx.x * threadIdx.x;
  __syncthreads();
  words[THREADS + threadIdx.x] = table[words[threadIdx.x] % THREADS];
}

extern "C" __global__ void planted_race(unsigned *words) {
  __shared__ unsigned table[THREADS];
  table[threadIdx.x] = threadIdx.x;
  words[THREADS + threadIdx.x] = table[THREADS - 1 - threadIdx.x];
}

// Nine threads arrive with a mask of eight.
extern "C" __global__ void planted_bad_mask(unsigned *words) {
  unsigned mask = __ballot_sync(~0u, threadIdx.x < 8);
  if (threadIdx.x <= 8) {
    words[threadIdx.x] = 0;
    __syncwarp(mask);
    words[THREADS + threadIdx.x] = words[7 - threadIdx.x % 8];
  }
}

extern "C" __global__ void planted_overrun(unsigned *words) { words[THREADS + 1 + threadIdx.x] = 0; }

int main(int count, char **arguments) {
  std::string mode = count > 1 ? arguments[1] : "";
  std::vector<unsigned> secrets(THREADS, 1);
  std::random_device random;
  for (unsigned &secret : secrets)
    secret = mode == "fixed" ? 1 : random();

  unsigned *words;
  cudaMalloc(&words, 2 * THREADS * sizeof(unsigned));
  if (mode == "fixed" || mode == "random") {
    cudaMemcpy(words, secrets.data(), THREADS * sizeof(unsigned), cudaMemcpyHostToDevice);
    planted_branch<<<1, THREADS>>>(words);
    planted_lookup<<<1, THREADS>>>(words);
    planted_conflict<<<1, THREADS>>>(words);
  } else {
    // For initcheck, the lookup reads words that were never written.
    auto fault = mode == "memcheck"    ? planted_overrun
                 : mode == "racecheck" ? planted_race
                 : mode == "synccheck" ? planted_bad_mask
                                       : planted_lookup;
    fault<<<1, THREADS>>>(words);
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}

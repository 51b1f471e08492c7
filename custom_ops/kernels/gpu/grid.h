// The GPU's kernels are written as the work of one thread, for a `Grid` that runs all threads:
//
//   void Run(int64_t count, Work work)   calls work(i) for each i below count, in any order
//   T* Scratch<T>(int64_t count)         memory for this call
//   void Zero(T* to, int64_t count)
//   const T* Upload(const T* from_host, int64_t count)
//
// CUDA is one such grid. The GPU check has another on the host, to test the work without a GPU.
#ifndef MNEMOFACE_KERNELS_GPU_GRID_H_
#define MNEMOFACE_KERNELS_GPU_GRID_H_

#include "../devices.h"

namespace mnemoface {

MNEMOFACE_SHARED inline void AtomicAdd(float* to, float value) {
#if defined(__CUDA_ARCH__)
  atomicAdd(to, value);
#else
  *to += value;
#endif
}

MNEMOFACE_SHARED inline void AtomicMax(unsigned long long* to, unsigned long long value) {
#if defined(__CUDA_ARCH__)
  atomicMax(to, value);
#else
  if (value > *to) *to = value;
#endif
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_GPU_GRID_H_

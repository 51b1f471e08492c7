// Where a kernel runs. Kernels hold no TensorFlow header, so the GPU check builds without it.
#ifndef MNEMOFACE_KERNELS_DEVICES_H_
#define MNEMOFACE_KERNELS_DEVICES_H_

#include <cstddef>
#include <functional>

// Marks arithmetic that the CPU's and the GPU's kernels share.
#if defined(__CUDACC__)
#define MNEMOFACE_SHARED __host__ __device__
#else
#define MNEMOFACE_SHARED
#endif

namespace mnemoface {

struct Cpu {};

// Kernels return once their work is on the stream. They throw std::runtime_error if CUDA refuses.
struct Gpu {
  void* stream;                          // A cudaStream_t.
  std::function<void*(size_t)> scratch;  // So many bytes on the GPU, for this call's work.
};

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_DEVICES_H_

#ifndef MNEMOFACE_KERNELS_GPU_CUDA_STATUS_H_
#define MNEMOFACE_KERNELS_GPU_CUDA_STATUS_H_

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace mnemoface {

inline void CheckCuda(cudaError_t error, const char* doing) {
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA cannot ") + doing + ": " + cudaGetErrorString(error));
  }
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_GPU_CUDA_STATUS_H_

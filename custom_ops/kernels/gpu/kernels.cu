// Runs the grid's work with CUDA.
#include <algorithm>
#include <vector>

#include "cuda_status.h"
#include "patches_grid.h"
#include "raster_grid.h"

namespace mnemoface {
namespace {

constexpr int kThreadsPerBlock = 256;
constexpr int64_t kMostBlocks = 1 << 20;

template <class Work>
__global__ void __launch_bounds__(kThreadsPerBlock) RunAll(int64_t count, Work work) {
  const int64_t threads = int64_t{gridDim.x} * kThreadsPerBlock;
  for (int64_t i = int64_t{blockIdx.x} * kThreadsPerBlock + threadIdx.x; i < count; i += threads) {
    work(i);
  }
}

struct CudaGrid {
  const Gpu& gpu;

  cudaStream_t stream() const { return static_cast<cudaStream_t>(gpu.stream); }

  template <class Work>
  void Run(int64_t count, const Work& work) const {
    if (count == 0) return;
    const int blocks = std::min((count + kThreadsPerBlock - 1) / kThreadsPerBlock, kMostBlocks);
    RunAll<<<blocks, kThreadsPerBlock, 0, stream()>>>(count, work);
    CheckCuda(cudaGetLastError(), "launch a kernel");
  }

  template <class T>
  T* Scratch(int64_t count) const {
    return count ? static_cast<T*>(gpu.scratch(count * sizeof(T))) : nullptr;
  }

  template <class T>
  void Zero(T* to, int64_t count) const {
    if (count) CheckCuda(cudaMemsetAsync(to, 0, count * sizeof(T), stream()), "clear memory");
  }

  template <class T>
  const T* Upload(const T* from, int64_t count) const {
    if (count == 0) return nullptr;
    // CUDA has read pageable memory when it returns. Pinned memory it might read after it is freed.
    const std::vector<T> pageable(from, from + count);
    T* const to = Scratch<T>(count);
    CheckCuda(
        cudaMemcpyAsync(to, pageable.data(), count * sizeof(T), cudaMemcpyHostToDevice, stream()),
        "copy to the GPU");
    return to;
  }
};

}  // namespace

void CutPatches(const Gpu& gpu, const PatchJob& job, float* patches) {
  on_grid::CutPatches(CudaGrid{gpu}, job, patches);
}

void ImageGradient(const Gpu& gpu, const PatchJob& job, const float* gradient, float* result) {
  on_grid::ImageGradient(CudaGrid{gpu}, job, gradient, result);
}

void CentreGradient(const Gpu& gpu, const PatchJob& job, const float* gradient, float* result) {
  on_grid::CentreGradient(CudaGrid{gpu}, job, gradient, result);
}

void Draw(const Gpu& gpu, const RasterJob& job) { on_grid::Draw(CudaGrid{gpu}, job); }

}  // namespace mnemoface

// What the GPU check runs kernels on. Each device lends memory, and times a call.
#ifndef MNEMOFACE_KERNELS_GPU_CHECK_DEVICES_H_
#define MNEMOFACE_KERNELS_GPU_CHECK_DEVICES_H_

#include <chrono>
#include <cstring>
#include <list>
#include <memory>
#include <vector>

#include "../devices.h"
#include "cuda_status.h"

namespace mnemoface {

// New memory holds this, so that a value which a kernel fails to write stands out.
constexpr int kUnwritten = 0x7f;

// The wall-clock milliseconds of one of so many calls, each of which is waited for.
template <class Device, class Call>
double Milliseconds(const Device& device, int rounds, const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < rounds; ++i) call(), device.Wait();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return time.count() / rounds;
}

class HostMemory {
 public:
  void* Allocate(size_t bytes) const { return blocks_.emplace_back(bytes + 1, kUnwritten).data(); }
  void Copy(void* to, const void* from, size_t bytes) const { std::memcpy(to, from, bytes); }
  void Wait() const {}

 private:
  mutable std::list<std::vector<char>> blocks_;
};

struct CheckedCpu : Cpu, HostMemory {};

namespace on_grid {

// Runs a grid's threads one by one, in the reverse of the CPU kernels' order.
struct HostGrid : HostMemory {
  template <class Work>
  void Run(int64_t count, const Work& work) const {
    while (count > 0) work(--count);
  }
  template <class T>
  T* Scratch(int64_t count) const {
    return static_cast<T*>(Allocate(count * sizeof(T)));
  }
  template <class T>
  void Zero(T* to, int64_t count) const {
    std::memset(to, 0, count * sizeof(T));
  }
  template <class T>
  const T* Upload(const T* from, int64_t) const {
    return from;
  }
};

}  // namespace on_grid

// The first GPU, on a stream of its own that does not wait for the default one.
class CheckedGpu : public Gpu {
 public:
  CheckedGpu() {
    CheckCuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "start");
    stream = stream_;
    scratch = [this](size_t bytes) {
      if (used_ == scratches_.size()) scratches_.push_back(Allocate(bytes));
      return scratches_[used_++];
    };
  }
  CheckedGpu(const CheckedGpu&) = delete;
  ~CheckedGpu() { cudaStreamDestroy(stream_); }

  void* Allocate(size_t bytes) const {
    void* block = nullptr;
    CheckCuda(cudaMalloc(&block, bytes + 1), "allocate");
    blocks_.emplace_back(block, cudaFree);
    CheckCuda(cudaMemsetAsync(block, kUnwritten, bytes, stream_), "fill memory");
    return block;
  }
  void Copy(void* to, const void* from, size_t bytes) const {
    CheckCuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
    Wait();
  }
  // After this, the same call gets the same scratch memory again.
  void Wait() const {
    CheckCuda(cudaStreamSynchronize(stream_), "run a kernel");
    used_ = 0;
  }

 private:
  cudaStream_t stream_;
  mutable std::vector<std::shared_ptr<void>> blocks_;
  std::vector<void*> scratches_;
  mutable size_t used_ = 0;
};

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_GPU_CHECK_DEVICES_H_

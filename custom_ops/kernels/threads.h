// A parallel loop for the kernels. TensorFlow's C API does not lend its own thread pool.
#ifndef MNEMOFACE_KERNELS_THREADS_H_
#define MNEMOFACE_KERNELS_THREADS_H_

#include <cstdint>
#include <functional>

namespace mnemoface {

// Calls work(begin, end) on disjoint ranges that cover [0, count), and returns when all are done.
// `nanoseconds` is a guess at one item's time: small jobs stay on the calling thread. The number
// of threads is at most TensorFlow's intra-op setting and the CPUs that the caller may run on.
void ParallelFor(int64_t count, double nanoseconds,
                 const std::function<void(int64_t, int64_t)>& work);

}  // namespace mnemoface

// Passes on tf.config.threading's intra-op setting, which a kernel cannot read. 0 means unset.
extern "C" __attribute__((visibility("default"))) void MnemofaceSetThreadLimit(int limit);

#endif  // MNEMOFACE_KERNELS_THREADS_H_

// MnemofaceStandardize. mnemoface_ops/fused.py documents it.
#include <algorithm>
#include <cmath>

#include "op_api.h"
#include "simd.h"
#include "threads.h"

namespace mnemoface {
namespace {

constexpr int64_t kBlock = 1 << 15;  // So many squares of bytes sum to under 2^31.

struct Standardize {
  explicit Standardize(const Attributes&) {}

  static void InferShapes(const Inference& shapes) { shapes.Output(0, {shapes.Input(0, 4)}); }

  void Compute(const Call& call) const {
    const Tensor crops = call.Input(0, "crops", {kAny, kAny, kAny, kAny});
    const double floor = *call.Input(1, "floor", {}).data();
    const int64_t count = crops.dim(1) * crops.dim(2) * crops.dim(3);
    const uint8_t* const pixels = crops.data<uint8_t>();
    float* const result = call.Output(0, crops.shape()).data();
    ParallelFor(crops.dim(0), 0.2 * count, [&](int64_t begin, int64_t end) {
      Vectorized([&](auto) {
        for (int64_t image = begin; image < end; ++image) {
          const uint8_t* const from = pixels + image * count;
          double mean = 0, square = 0;
          for (int64_t start = 0; start < count; start += kBlock) {
            int32_t sum = 0, squares = 0;
            const int64_t stop = std::min(count, start + kBlock);
            for (int64_t i = start; i < stop; ++i) sum += from[i], squares += from[i] * from[i];
            mean += 1.0 * sum / count, square += 1.0 * squares / count;
          }
          const float centre = mean, scale = 1 / std::sqrt(square - mean * mean + floor);
          float* const to = result + image * count;
          const int64_t values = count;
#pragma omp simd
          for (int64_t i = 0; i < values; ++i) to[i] = (from[i] - centre) * scale;
        }
      });
    });
  }
};

[[maybe_unused]] const bool registered = RegisterOp<Standardize>(
    "MnemofaceStandardize", {"crops: uint8", "floor: float"}, {"output: float"}, {});

}  // namespace
}  // namespace mnemoface

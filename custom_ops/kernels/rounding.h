// Rounds a layer's inputs to 16-bit integers. mnemoface_ops/fused.py rounds its weights.
#ifndef MNEMOFACE_KERNELS_ROUNDING_H_
#define MNEMOFACE_KERNELS_ROUNDING_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace mnemoface {

// The weights are scaled so that no sum of products with inputs up to this overflows 32 bits.
constexpr float kLargestInput = 8191;

typedef int16_t Short __attribute__((may_alias));

// What one step of the integers stands for, if these values are to fit.
inline float RoundingStep(const float* values, int64_t count) {
  int32_t largest = 0;  // Without their signs, floats are ordered as their bits are.
  for (int64_t i = 0; i < count; ++i) {
    int32_t bits;
    std::memcpy(&bits, values + i, sizeof(bits));
    largest = std::max(largest, bits & INT32_MAX);
  }
  float size;
  std::memcpy(&size, &largest, sizeof(size));
  return std::max(size, 1e-20f) / kLargestInput;
}

inline void Round(const float* values, int64_t count, float step, Short* __restrict rounded) {
  const float scale = 1 / step;
  for (int64_t i = 0; i < count; ++i) {
    // Adding 1.5 * 2^23 leaves the nearest integer in a float's last bits.
    const float shifted = values[i] * scale + 12582912.0f;
    int32_t bits;
    std::memcpy(&bits, &shifted, sizeof(bits));
    rounded[i] = static_cast<int16_t>(bits);
  }
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_ROUNDING_H_

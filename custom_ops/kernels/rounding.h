// Rounds a layer's inputs to integers. mnemoface_ops/packing.py rounds its weights.
#ifndef MNEMOFACE_KERNELS_ROUNDING_H_
#define MNEMOFACE_KERNELS_ROUNDING_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace mnemoface {

// The weights are scaled so that no sum of products with inputs up to this overflows 32 bits.
template <int kPacking>
constexpr float kLargestInput = kPacking == 4 ? 255 : 8191;

// What one step of the integers stands for, if these values are to fit.
template <int kPacking>
float RoundingStep(const float* values, int64_t count) {
  int32_t largest = 0;  // Without their signs, floats are ordered as their bits are.
  for (int64_t i = 0; i < count; ++i) {
    int32_t bits;
    std::memcpy(&bits, values + i, sizeof(bits));
    largest = std::max(largest, bits & INT32_MAX);
  }
  float size;
  std::memcpy(&size, &largest, sizeof(size));
  return std::max(size, 1e-20f) / kLargestInput<kPacking>;
}

// Fills the lanes from their `first` integer on. Bytes have no sign, so no value may be negative.
template <int kPacking>
void Round(const float* values, int64_t count, float step, float* lanes, int64_t first = 0) {
  using Integer = std::conditional_t<kPacking == 4, uint8_t, int16_t>;
  typedef Integer Aliasing __attribute__((may_alias));
  Aliasing* __restrict const rounded = reinterpret_cast<Aliasing*>(lanes) + first;
  const float scale = 1 / step;
  for (int64_t i = 0; i < count; ++i) {
    // Adding 1.5 * 2^23 leaves the nearest integer in a float's last bits.
    const float shifted = values[i] * scale + 12582912.0f;
    int32_t bits;
    std::memcpy(&bits, &shifted, sizeof(bits));
    rounded[i] = bits;
  }
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_ROUNDING_H_

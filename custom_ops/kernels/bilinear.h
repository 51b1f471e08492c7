// The arithmetic of one bilinear sample. Pixel centres are whole numbers, and the image is
// surrounded by zeros.
#ifndef MNEMOFACE_KERNELS_BILINEAR_H_
#define MNEMOFACE_KERNELS_BILINEAR_H_

#include <cstdint>

#include "devices.h"

namespace mnemoface {

// The two pixels of one axis that a position lies between. Both indices are always safe to read:
// a pixel outside the image has its index moved inside, and a weight and a slope of zero.
struct Taps {
  int64_t index[2];
  float weight[2];
  float slope[2];  // The weight's derivative by the position.
};

// Requires length >= 1. NaN counts as outside.
MNEMOFACE_SHARED inline Taps TapsAt(float position, int64_t length) {
  if (!(position >= -1.0f && position < static_cast<float>(length))) return Taps{};
  int64_t low = static_cast<int64_t>(position);
  low -= position < static_cast<float>(low);
  if (low >= length) return Taps{};  // Lengths beyond 2^24 round up as floats.
  const float fraction = position - static_cast<float>(low);
  const bool first = low >= 0, second = low + 1 < length;
  return Taps{{first ? low : 0, second ? low + 1 : low},
              {first ? 1.0f - fraction : 0.0f, second ? fraction : 0.0f},
              {first ? -1.0f : 0.0f, second ? 1.0f : 0.0f}};
}

// Where sample `i` of `size` lies on one axis of a patch.
MNEMOFACE_SHARED inline float SamplePosition(float centre, int64_t i, int64_t size, float spacing) {
  return centre + (static_cast<float>(i) - 0.5f * static_cast<float>(size - 1)) * spacing;
}

// Mixes four pixels. With weights on both axes this is the sample; with slopes on one axis it is
// the sample's derivative along that axis.
template <class T>
MNEMOFACE_SHARED inline auto Blend(const float* y, const float* x, T top_left, T top_right,
                                   T bottom_left, T bottom_right) {
  return (y[0] * x[0]) * top_left + (y[0] * x[1]) * top_right + (y[1] * x[0]) * bottom_left +
         (y[1] * x[1]) * bottom_right;
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_BILINEAR_H_

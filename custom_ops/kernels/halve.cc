// Halves an RGB photo. mnemoface_ops/halving.py calls it directly, since handing a photo to
// TensorFlow takes longer than the work.
#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "simd.h"

#if defined(__x86_64__)
#include <immintrin.h>

namespace {

// `values` bytes of the result's row, from two rows of the photo.
__attribute__((target("avx512f,avx512bw,avx512vl"))) void HalveRow(const uint8_t* above,
                                                                   int64_t stride, int64_t values,
                                                                   uint8_t* out) {
  typedef int16_t Shorts __attribute__((vector_size(64)));
  constexpr int64_t kValues = 30;  // Ten pixels.
  const Shorts left{0,  1,  2,  6,  7,  8,  12, 13, 14, 18, 19, 20, 24, 25, 26,
                    30, 31, 32, 36, 37, 38, 42, 43, 44, 48, 49, 50, 54, 55, 56};
  for (int64_t x = 0; x < values; x += kValues) {
    const int64_t count = std::min(kValues, values - x);
    Shorts low{}, high{};
    for (const uint8_t* from : {above + 2 * x, above + 2 * x + stride}) {
      __builtin_prefetch(from + 4 * stride);
      const __m512i bytes = _mm512_maskz_loadu_epi8((1ull << 2 * count) - 1, from);
      low += Shorts(_mm512_cvtepu8_epi16(_mm512_castsi512_si256(bytes)));
      high += Shorts(_mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(bytes, 1)));
    }
    const auto own = Shorts(_mm512_permutex2var_epi16(__m512i(low), __m512i(left), __m512i(high)));
    const auto next = _mm512_permutex2var_epi16(__m512i(low), __m512i(left + 3), __m512i(high));
    const __m512i means = __m512i((own + Shorts(next) + 2) >> 2);
    _mm256_mask_storeu_epi8(out + x, (1u << count) - 1, _mm512_cvtepi16_epi8(means));
  }
}

}  // namespace
#endif

// The photo's rows start `stride` bytes apart, and `height` and `width` are the result's. Without
// AVX-512 it does nothing, and returns false.
extern "C" __attribute__((visibility("default"))) bool MnemofaceHalve(
    const uint8_t* photo, int64_t stride, int64_t height, int64_t width, uint8_t* out) {
#if defined(__x86_64__)
  if (mnemoface::WidestLanes() == 16) {
    for (int64_t y = 0; y < height; ++y) {
      HalveRow(photo + 2 * y * stride, stride, 3 * width, out + 3 * width * y);
    }
    return true;
  }
#endif
  return false;
}

// Cuts one square patch from one image, on the CPU.
#ifndef MNEMOFACE_KERNELS_PATCH_SAMPLER_H_
#define MNEMOFACE_KERNELS_PATCH_SAMPLER_H_

#include <cstdint>
#include <vector>

#include "bilinear.h"
#include "patches.h"
#include "simd.h"

namespace mnemoface {

// kChannels is the channel count where the compiler should know it, and otherwise 0.
template <int kChannels>
class PatchSampler {
 public:
  explicit PatchSampler(const PatchGeometry& geometry) : g_(geometry), columns_(geometry.size) {}

  // Writes size x size x channels values.
  template <class T>
  void Sample(const T* image, const float* centre, float* patch) {
    if (g_.size == 1) {
      const Taps y = TapsAt(SamplePosition(centre[1], 0, 1, g_.spacing), g_.height);
      const Taps x = TapsAt(SamplePosition(centre[0], 0, 1, g_.spacing), g_.width);
      return BlendPixel(image, y, x, patch);
    }
    if (g_.spacing == 1.0f && g_.size * channels() >= kBlock && SampleInside(image, centre, patch)) {
      return;
    }
    PlaceColumns(centre);
    // At a spacing of 1, the columns inside the image are neighbours in memory and share their
    // weights, so one vector loop serves them all, however few the channels.
    int64_t begin = 0, end = 0;
    if (kChannels != 16 && g_.spacing == 1.0f) {
      while (begin < g_.size && !Inside(columns_[begin])) ++begin;
      end = begin;
      while (end < g_.size && Inside(columns_[end]) &&
             columns_[end].index[0] == columns_[begin].index[0] + end - begin) {
        ++end;
      }
    }
    for (int64_t row = 0; row < g_.size; ++row, patch += g_.size * channels()) {
      const Taps y = Row(centre, row);
      for (int64_t i = 0; i < begin; ++i) {
        BlendPixel(image, y, columns_[i], patch + i * channels());
      }
      if (end > begin) {
        BlendRun(image, y, columns_[begin], (end - begin) * channels(), patch + begin * channels());
      }
      for (int64_t i = end; i < g_.size; ++i) {
        BlendPixel(image, y, columns_[i], patch + i * channels());
      }
    }
  }

  // Adds the patch's gradient to the image's.
  void AddImageGradient(const float* gradient, const float* centre, float* image) {
    ForEachSample(centre, gradient, [&](const Taps& y, const Taps& x, const float* from) {
      for (int corner = 0; corner < 4; ++corner) {
        const float weight = y.weight[corner / 2] * x.weight[corner % 2];
        float* to = Pixel(image, y.index[corner / 2], x.index[corner % 2]);
#pragma omp simd
        for (int64_t c = 0; c < channels(); ++c) to[c] += weight * from[c];
      }
    });
  }

  // Writes the gradient of the centre's x and y.
  template <class T>
  void CentreGradient(const float* gradient, const T* image, const float* centre, float* result) {
    result[0] = result[1] = 0;
    ForEachSample(centre, gradient, [&](const Taps& y, const Taps& x, const float* from) {
      const T *a = Pixel(image, y.index[0], x.index[0]), *b = Pixel(image, y.index[0], x.index[1]);
      const T *c = Pixel(image, y.index[1], x.index[0]), *d = Pixel(image, y.index[1], x.index[1]);
      float along_x = 0, along_y = 0;
#pragma omp simd reduction(+ : along_x, along_y)
      for (int64_t k = 0; k < channels(); ++k) {
        along_x += from[k] * Blend(y.weight, x.slope, a[k], b[k], c[k], d[k]);
        along_y += from[k] * Blend(y.slope, x.weight, a[k], b[k], c[k], d[k]);
      }
      result[0] += along_x;
      result[1] += along_y;
    });
  }

 private:
  static constexpr int kBlock = 16;

  int64_t channels() const { return kChannels ? kChannels : g_.channels; }
  static bool Inside(const Taps& taps) { return taps.index[1] > taps.index[0]; }

  template <class T>
  T* Pixel(T* image, int64_t y, int64_t x) const {
    return image + (y * g_.width + x) * channels();
  }

  Taps Row(const float* centre, int64_t row) const {
    return TapsAt(SamplePosition(centre[1], row, g_.size, g_.spacing), g_.height);
  }

  void PlaceColumns(const float* centre) {
    for (int64_t i = 0; i < g_.size; ++i) {
      columns_[i] = TapsAt(SamplePosition(centre[0], i, g_.size, g_.spacing), g_.width);
    }
  }

  // At a spacing of 1, all samples of a patch within the image share their weights. Each row of
  // pixels is then blended across once, and serves two rows of samples. False for other patches.
  template <class T>
  bool SampleInside(const T* image, const float* centre, float* __restrict patch) const {
    const Taps y = Row(centre, 0), x = TapsAt(SamplePosition(centre[0], 0, g_.size, 1), g_.width);
    const int64_t size = g_.size, count = size * channels(), stride = g_.width * channels();
    if (!Inside(y) || !Inside(x) || y.index[0] + size >= g_.height || x.index[0] + size >= g_.width) {
      return false;
    }
    const T* const corner = Pixel(image, y.index[0], x.index[0]);
    const int64_t right = channels();
    const float x0 = x.weight[0], x1 = x.weight[1], y0 = y.weight[0], y1 = y.weight[1];
    for (int64_t next = 0; next < count; next += kBlock) {
      const int64_t start = next + kBlock <= count ? next : count - kBlock;  // The last overlaps.
      const T* from = corner + start;
      float* to = patch + start;
      float above[kBlock];
#pragma omp simd
      for (int k = 0; k < kBlock; ++k) above[k] = x0 * from[k] + x1 * from[k + right];
      for (int64_t row = 0; row < size; ++row, to += count) {
        from += stride;
#pragma omp simd
        for (int k = 0; k < kBlock; ++k) {
          const float below = x0 * from[k] + x1 * from[k + right];
          to[k] = y0 * above[k] + y1 * below;
          above[k] = below;
        }
      }
    }
    return true;
  }

  template <class Visit>
  void ForEachSample(const float* centre, const float* patch, const Visit& visit) {
    PlaceColumns(centre);
    for (int64_t row = 0; row < g_.size; ++row) {
      const Taps y = Row(centre, row);
      for (const Taps& x : columns_) visit(y, x, patch), patch += channels();
    }
  }

  template <class T>
  void BlendPixel(const T* image, const Taps& y, const Taps& x, float* out) const {
    // Three channels are read as one vector of four, wherever another row follows in memory.
    if (kChannels != 3 || y.index[1] + 1 >= g_.height) {
      return BlendRun(image, y, x, channels(), out);
    }
    const auto corner = [&](int row, int column) {
      return LoadFour(Pixel(image, y.index[row], x.index[column]));
    };
    const Four sample =
        Blend(y.weight, x.weight, corner(0, 0), corner(0, 1), corner(1, 0), corner(1, 1));
    for (int c = 0; c < 3; ++c) out[c] = sample[c];
  }

  // Blends `count` consecutive values, starting at the taps' pixels.
  template <class T>
  void BlendRun(const T* image, const Taps y, const Taps x, int64_t count,
                float* __restrict out) const {
    const T *a = Pixel(image, y.index[0], x.index[0]), *b = Pixel(image, y.index[0], x.index[1]);
    const T *c = Pixel(image, y.index[1], x.index[0]), *d = Pixel(image, y.index[1], x.index[1]);
    const auto blend = [&](int64_t k) { return Blend(y.weight, x.weight, a[k], b[k], c[k], d[k]); };
    if (count < kBlock) {
      for (int64_t k = 0; k < count; ++k) out[k] = blend(k);
      return;
    }
    for (int64_t next = 0; next < count; next += kBlock) {
      const int64_t start = next + kBlock <= count ? next : count - kBlock;  // The last overlaps.
#pragma omp simd
      for (int k = 0; k < kBlock; ++k) out[start + k] = blend(start + k);
    }
  }

  const PatchGeometry g_;
  std::vector<Taps> columns_;
};

// Calls body(sampler) with the sampler that is fastest for the geometry.
template <class Body>
void WithSampler(const PatchGeometry& geometry, const Body& body) {
  if (geometry.channels == 3) return body(PatchSampler<3>(geometry));
  if (geometry.channels == 16) return body(PatchSampler<16>(geometry));
  body(PatchSampler<0>(geometry));
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_PATCH_SAMPLER_H_

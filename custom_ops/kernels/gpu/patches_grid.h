// Patches and their gradients on a grid. The gradients' sums are made in no fixed order.
#ifndef MNEMOFACE_KERNELS_GPU_PATCHES_GRID_H_
#define MNEMOFACE_KERNELS_GPU_PATCHES_GRID_H_

#include <type_traits>

#include "../bilinear.h"
#include "../patches.h"
#include "grid.h"

namespace mnemoface::on_grid {

// One channel of one sample, by its index in the patches.
struct Sample {
  MNEMOFACE_SHARED Sample(const PatchJob& job, int64_t index) {
    const PatchGeometry& g = job.geometry;
    const int64_t place = index / g.channels, line = place / g.size, patch = line / g.size;
    const float* const centre = job.centres + 2 * patch;
    x = TapsAt(SamplePosition(centre[0], place - line * g.size, g.size, g.spacing), g.width);
    y = TapsAt(SamplePosition(centre[1], line - patch * g.size, g.size, g.spacing), g.height);
    const int64_t start = patch / job.points * g.image_values() + index - place * g.channels;
    for (int i = 0; i < 4; ++i) {
      corners[i] = start + (y.index[i / 2] * g.width + x.index[i % 2]) * g.channels;
    }
  }

  template <class T>
  MNEMOFACE_SHARED float Mix(const float* down, const float* across, const T* images) const {
    return Blend(down, across, images[corners[0]], images[corners[1]], images[corners[2]],
                 images[corners[3]]);
  }

  Taps x, y;
  int64_t corners[4];  // Indices in the images.
};

template <class T>
struct CutValue {
  PatchJob job;
  float* patches;

  MNEMOFACE_SHARED void operator()(int64_t i) const {
    const Sample sample(job, i);
    patches[i] = sample.Mix(sample.y.weight, sample.x.weight, static_cast<const T*>(job.images));
  }
};

struct SpreadValue {
  PatchJob job;
  const float* gradient;
  float* result;

  MNEMOFACE_SHARED void operator()(int64_t i) const {
    const Sample sample(job, i);
    for (int corner = 0; corner < 4; ++corner) {
      const float weight = sample.y.weight[corner / 2] * sample.x.weight[corner % 2];
      // All samples outside the image name its first row or column, and would queue there.
      if (weight != 0) AtomicAdd(result + sample.corners[corner], weight * gradient[i]);
    }
  }
};

// One thread sums a column of one channel, so neighbouring threads read neighbouring values.
template <class T>
struct SumSlopes {
  PatchJob job;
  const float* gradient;
  float* result;

  MNEMOFACE_SHARED void operator()(int64_t i) const {
    const T* const images = static_cast<const T*>(job.images);
    const int64_t line = job.geometry.size * job.geometry.channels, patch = i / line;
    int64_t index = patch * job.geometry.patch_values() + i % line;
    float along_x = 0, along_y = 0;
    for (int64_t row = 0; row < job.geometry.size; ++row, index += line) {
      const Sample sample(job, index);
      along_x += gradient[index] * sample.Mix(sample.y.weight, sample.x.slope, images);
      along_y += gradient[index] * sample.Mix(sample.y.slope, sample.x.weight, images);
    }
    AtomicAdd(result + 2 * patch, along_x);
    AtomicAdd(result + 2 * patch + 1, along_y);
  }
};

template <class Pointer>
using PixelOf = std::remove_const_t<std::remove_pointer_t<Pointer>>;

template <class Grid>
void CutPatches(const Grid& grid, const PatchJob& job, float* patches) {
  const int64_t count = job.batch * job.points * job.geometry.patch_values();
  job.WithImages(
      [&](auto* images) { grid.Run(count, CutValue<PixelOf<decltype(images)>>{job, patches}); });
}

template <class Grid>
void ImageGradient(const Grid& grid, const PatchJob& job, const float* gradient, float* result) {
  const int64_t count = job.batch * job.points * job.geometry.patch_values();
  grid.Zero(result, job.batch * job.geometry.image_values());
  grid.Run(count, SpreadValue{job, gradient, result});
}

template <class Grid>
void CentreGradient(const Grid& grid, const PatchJob& job, const float* gradient, float* result) {
  const int64_t count = job.batch * job.points * job.geometry.size * job.geometry.channels;
  grid.Zero(result, job.batch * job.points * 2);
  job.WithImages([&](auto* images) {
    grid.Run(count, SumSlopes<PixelOf<decltype(images)>>{job, gradient, result});
  });
}

}  // namespace mnemoface::on_grid

#endif  // MNEMOFACE_KERNELS_GPU_PATCHES_GRID_H_

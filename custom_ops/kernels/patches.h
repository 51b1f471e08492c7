// Bilinear patches and their two gradients, on each device. All arrays are in the device's memory.
#ifndef MNEMOFACE_KERNELS_PATCHES_H_
#define MNEMOFACE_KERNELS_PATCHES_H_

#include <cstdint>

#include "devices.h"

namespace mnemoface {

struct PatchGeometry {
  int64_t height, width, channels;  // Of an image. Height and width are at least 1.
  int64_t size;                     // Samples on a patch's side.
  float spacing;

  MNEMOFACE_SHARED int64_t image_values() const { return height * width * channels; }
  MNEMOFACE_SHARED int64_t patch_values() const { return size * size * channels; }
};

struct PatchJob {
  PatchGeometry geometry;
  int64_t batch, points;
  const void* images;  // [batch, height, width, channels]
  bool bytes;          // Whether they are uint8. Otherwise they are floats.
  const float* centres;  // [batch, points, 2]

  // Calls body(images) with a pointer of their type.
  template <class Body>
  void WithImages(const Body& body) const {
    if (bytes) return body(static_cast<const uint8_t*>(images));
    body(static_cast<const float*>(images));
  }
};

// Writes [batch, points, size, size, channels].
void CutPatches(const Cpu&, const PatchJob& job, float* patches);
void CutPatches(const Gpu&, const PatchJob& job, float* patches);

// From the patches' gradient, these write that of the images, and that of the centres.
void ImageGradient(const Cpu&, const PatchJob& job, const float* gradient, float* result);
void ImageGradient(const Gpu&, const PatchJob& job, const float* gradient, float* result);
void CentreGradient(const Cpu&, const PatchJob& job, const float* gradient, float* result);
void CentreGradient(const Gpu&, const PatchJob& job, const float* gradient, float* result);

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_PATCHES_H_

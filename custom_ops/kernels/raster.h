// The Z-buffer, on each device.
#ifndef MNEMOFACE_KERNELS_RASTER_H_
#define MNEMOFACE_KERNELS_RASTER_H_

#include <cstdint>

#include "devices.h"

namespace mnemoface {

// `triangles` are in the host's memory and hold valid indices. The rest is in the device's.
struct RasterJob {
  int64_t batch, vertex_count, triangle_count, height, width;
  const float* vertices;     // [batch, vertex_count, 3]
  const int32_t* triangles;  // [triangle_count, 3]
  int32_t* winners;          // [batch, height, width]
  float* weights;            // [batch, height, width, 3]
  float* depths;             // [batch, height, width]
};

// Of equal depths, the first triangle wins.
void Draw(const Cpu&, const RasterJob& job);
void Draw(const Gpu&, const RasterJob& job);

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_RASTER_H_

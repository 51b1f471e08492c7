#include <algorithm>
#include <vector>

#include "raster.h"
#include "simd.h"
#include "threads.h"
#include "triangle.h"

namespace mnemoface {
namespace {

// An image is drawn in bands of this many rows, each by one thread and in the triangles' order.
constexpr int64_t kBandRows = 256;

inline void DrawBand(const RasterJob& job, int64_t image, int64_t top, Corner* corners) {
  const int64_t width = job.width, bottom = std::min(job.height, top + kBandRows);
  for (int64_t i = 0; i < job.vertex_count; ++i) {
    corners[i] = Snap(job.vertices + 3 * (image * job.vertex_count + i));
  }
  int32_t* const winners = job.winners + image * job.height * width;
  float* const weights = job.weights + image * job.height * width * 3;
  float* const depths = job.depths + image * job.height * width;
  std::fill(winners + top * width, winners + bottom * width, -1);
  std::fill(weights + 3 * top * width, weights + 3 * bottom * width, 0.0f);
  std::fill(depths + top * width, depths + bottom * width, -INFINITY);
  const Span columns{0, static_cast<int32_t>(width - 1)};
  const Span rows{static_cast<int32_t>(top), static_cast<int32_t>(bottom - 1)};
  for (int64_t face = 0; face < job.triangle_count; ++face) {
    const int32_t* const index = job.triangles + 3 * face;
    ForEachPixel(corners[index[0]], corners[index[1]], corners[index[2]], columns, rows,
                 [&](int64_t x, int64_t y, float depth, const double* found) {
                   const int64_t pixel = y * width + x;
                   if (depth <= depths[pixel]) return;
                   depths[pixel] = depth;
                   winners[pixel] = face;
                   for (int i = 0; i < 3; ++i) weights[3 * pixel + i] = found[i];
                 });
  }
}

}  // namespace

void Draw(const Cpu&, const RasterJob& job) {
  const int64_t bands = (job.height + kBandRows - 1) / kBandRows;
  const double nanoseconds = 20.0 * job.triangle_count + 8.0 * job.width * job.height / bands;
  ParallelFor(job.batch * bands, nanoseconds, [&](int64_t begin, int64_t end) {
    std::vector<Corner> corners(job.vertex_count);
    Vectorized([&](auto) {
      for (int64_t i = begin; i < end; ++i) {
        DrawBand(job, i / bands, i % bands * kBandRows, corners.data());
      }
    });
  });
}

}  // namespace mnemoface

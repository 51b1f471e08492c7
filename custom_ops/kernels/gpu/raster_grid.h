// The Z-buffer on a grid. Triangles bid for pixels, and each pixel then draws its highest bidder.
#ifndef MNEMOFACE_KERNELS_GPU_RASTER_GRID_H_
#define MNEMOFACE_KERNELS_GPU_RASTER_GRID_H_

#include <cstring>

#include "../raster.h"
#include "../triangle.h"
#include "grid.h"

namespace mnemoface::on_grid {

// One thread draws so many rows of one triangle, so a large triangle has many threads.
constexpr int32_t kRowsPerThread = 16;

// A bid orders by depth and then by the first triangle, so the order of bidding does not matter.
// No bid is 0.
using Bid = unsigned long long;

MNEMOFACE_SHARED inline Bid BidOf(float depth, uint32_t triangle) {
  uint32_t bits = 0;
  if (depth != 0) std::memcpy(&bits, &depth, sizeof(bits));  // -0 equals 0.
  return Bid{bits >> 31 ? ~bits : bits | 1u << 31} << 32 | ~triangle;
}

template <class Visit>
MNEMOFACE_SHARED void VisitTriangle(const RasterJob& job, int64_t image, int64_t triangle,
                                    Span columns, Span rows, const Visit& visit) {
  const float* const vertices = job.vertices + 3 * image * job.vertex_count;
  const auto corner = [&](int i) {
    return Snap(vertices + 3 * int64_t{job.triangles[3 * triangle + i]});
  };
  ForEachPixel(corner(0), corner(1), corner(2), columns, rows, visit);
}

struct BidForPixels {
  RasterJob job;
  int64_t bands;
  Bid* bids;

  MNEMOFACE_SHARED void operator()(int64_t i) const {
    const int64_t triangle = i % job.triangle_count, band = i / job.triangle_count;
    const int32_t top = band % bands * kRowsPerThread, height = job.height, width = job.width;
    const int32_t bottom = top + kRowsPerThread < height ? top + kRowsPerThread : height;
    Bid* const own = bids + band / bands * height * width;
    VisitTriangle(job, band / bands, triangle, {0, width - 1}, {top, bottom - 1},
                  [&](int64_t x, int64_t y, float depth, const double*) {
                    AtomicMax(own + y * width + x, BidOf(depth, triangle));
                  });
  }
};

struct DrawWinner {
  RasterJob job;
  const Bid* bids;

  MNEMOFACE_SHARED void operator()(int64_t i) const {
    const int32_t winner = ~static_cast<uint32_t>(bids[i]);
    job.winners[i] = winner;
    job.depths[i] = -INFINITY;
    for (int k = 0; k < 3; ++k) job.weights[3 * i + k] = 0;
    if (winner < 0) return;
    const int32_t x = i % job.width, y = i / job.width % job.height;
    VisitTriangle(job, i / (job.width * job.height), winner, {x, x}, {y, y},
                  [&](int64_t, int64_t, float depth, const double* weights) {
                    job.depths[i] = depth;
                    for (int k = 0; k < 3; ++k) job.weights[3 * i + k] = weights[k];
                  });
  }
};

template <class Grid>
void Draw(const Grid& grid, RasterJob job) {
  const int64_t pixels = job.batch * job.height * job.width;
  const int64_t bands = (job.height + kRowsPerThread - 1) / kRowsPerThread;
  Bid* const bids = grid.template Scratch<Bid>(pixels);
  grid.Zero(bids, pixels);
  job.triangles = grid.Upload(job.triangles, 3 * job.triangle_count);
  grid.Run(job.batch * bands * job.triangle_count, BidForPixels{job, bands, bids});
  grid.Run(pixels, DrawWinner{job, bids});
}

}  // namespace mnemoface::on_grid

#endif  // MNEMOFACE_KERNELS_GPU_RASTER_GRID_H_

// The arithmetic of one triangle in a Z-buffer. Pixel centres are whole numbers.
//
// Corners snap to 1/256 px and coverage is decided in integers, edges included, so triangles that
// share an edge leave no crack between them.
#ifndef MNEMOFACE_KERNELS_TRIANGLE_H_
#define MNEMOFACE_KERNELS_TRIANGLE_H_

#include <cmath>
#include <cstdint>

#include "devices.h"

namespace mnemoface {

constexpr int kSubpixelBits = 8;
// Beyond this many px from the origin, the products of snapped positions would overflow.
constexpr float kFarthest = 1 << 20;

struct Corner {
  int32_t x, y;  // In 1/256 px.
  float z;       // NaN for a corner that draws nothing.
};

MNEMOFACE_SHARED inline Corner Snap(const float* vertex) {
  const bool usable = std::fabs(vertex[0]) <= kFarthest && std::fabs(vertex[1]) <= kFarthest &&
                      std::fabs(vertex[2]) < INFINITY;
  if (!usable) return {0, 0, NAN};
  constexpr float kScale = 1 << kSubpixelBits;
  return {static_cast<int32_t>(std::floor(vertex[0] * kScale + 0.5f)),
          static_cast<int32_t>(std::floor(vertex[1] * kScale + 0.5f)), vertex[2]};
}

// Pixels from the first to the last, both included.
struct Span {
  int32_t first, last;
};

MNEMOFACE_SHARED inline Span Covered(int32_t a, int32_t b, int32_t c, Span within) {
  const int32_t low = a < b ? (a < c ? a : c) : (b < c ? b : c);
  const int32_t high = a > b ? (a > c ? a : c) : (b > c ? b : c);
  const int32_t first = (low + (1 << kSubpixelBits) - 1) >> kSubpixelBits;
  const int32_t last = high >> kSubpixelBits;
  return {first > within.first ? first : within.first, last < within.last ? last : within.last};
}

// Calls visit(x, y, depth, weights) for each pixel within the spans that the triangle covers.
template <class Visit>
MNEMOFACE_SHARED inline void ForEachPixel(const Corner& a, const Corner& b, const Corner& c,
                                          Span columns, Span rows, const Visit& visit) {
  columns = Covered(a.x, b.x, c.x, columns);
  rows = Covered(a.y, b.y, c.y, rows);
  if (columns.first > columns.last || rows.first > rows.last) return;
  const int64_t area = int64_t{b.x - a.x} * (c.y - a.y) - int64_t{b.y - a.y} * (c.x - a.x);
  if (area == 0 || a.z != a.z || b.z != b.z || c.z != c.z) return;

  // Each corner's weight is the area between the pixel and the opposite edge.
  const int64_t sign = area > 0 ? 1 : -1, pixel = 1 << kSubpixelBits;
  const Corner* const corners[] = {&b, &c, &a, &b};
  int64_t start[3], across[3], down[3];
  for (int i = 0; i < 3; ++i) {
    const Corner &from = *corners[i], &to = *corners[i + 1];
    const int64_t dx = sign * (to.x - from.x), dy = sign * (to.y - from.y);
    start[i] = dx * (rows.first * pixel - from.y) - dy * (columns.first * pixel - from.x);
    across[i] = -dy * pixel;
    down[i] = dx * pixel;
  }
  const double scale = 1.0 / static_cast<double>(sign * area);
  for (int32_t y = rows.first; y <= rows.last; ++y) {
    int64_t u = start[0], v = start[1], w = start[2];
    for (int32_t x = columns.first; x <= columns.last; ++x) {
      if ((u | v | w) >= 0) {
        const double weights[] = {u * scale, v * scale, w * scale};
        // Exact where the corners are level, so that equal depths are seen to be equal.
        const double depth =
            a.z + weights[1] * (double{b.z} - a.z) + weights[2] * (double{c.z} - a.z);
        visit(x, y, static_cast<float>(depth), weights);
      }
      u += across[0], v += across[1], w += across[2];
    }
    for (int i = 0; i < 3; ++i) start[i] += down[i];
  }
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_TRIANGLE_H_

// MnemofaceRasterize, the Z-buffer. mnemoface_ops/rasterizing.py documents it.
#include <algorithm>
#include <vector>

#include "op_api.h"
#include "simd.h"
#include "threads.h"
#include "triangle.h"

namespace mnemoface {
namespace {

constexpr int64_t kMaxSide = 16384;
// An image is drawn in bands of this many rows, each by one thread and in the triangles' order.
constexpr int64_t kBandRows = 256;

struct Rasterize {
  explicit Rasterize(const Attributes&) {}

  static void InferShapes(const Inference& shapes) {
    const auto vertices = shapes.Input(0, 3), triangles = shapes.Input(1, 2);
    for (int64_t size : {shapes.Size(vertices, 2), shapes.Size(triangles, 1)}) {
      if (size != kAny && size != 3) Refuse("vertices and triangles must have a last axis of 3");
    }
    const auto batch = shapes.Axes(vertices, 0, 1), size = shapes.Axes(shapes.Input(2, 3), 0, 2);
    shapes.Output(0, {batch, size});
    shapes.Output(1, {batch, size, shapes.Axis(3)});
    shapes.Output(2, {batch, size});
  }

  void Compute(const Call& call) const {
    const Tensor vertices = call.Input(0, "vertices", {kAny, kAny, 3});
    const Tensor triangles = call.Input(1, "triangles", {kAny, 3});
    const Tensor size = call.Input(2, "size", {kAny, kAny, 0});
    const int64_t batch = vertices.dim(0), count = vertices.dim(1), faces = triangles.dim(0);
    const int64_t height = size.dim(0), width = size.dim(1);
    if (height < 1 || width < 1 || height > kMaxSide || width > kMaxSide) {
      Refuse("height and width must be 1 to 16384, not " + ToString({height, width}));
    }
    const int32_t* const indices = triangles.data<int32_t>();
    uint32_t largest = 0;  // A negative index becomes a large one.
    Vectorized([&](auto) {
      for (int64_t i = 0; i < 3 * faces; ++i) largest = std::max<uint32_t>(largest, indices[i]);
    });
    if (faces > 0 && (largest >= count || largest > INT32_MAX)) {
      Refuse("triangles hold the index " + std::to_string(static_cast<int32_t>(largest)) +
             ", and there are " + std::to_string(count) + " vertices");
    }

    const Tensor outputs[] = {call.Output(0, {batch, height, width}, TF_INT32),
                              call.Output(1, {batch, height, width, 3}),
                              call.Output(2, {batch, height, width})};
    const float* const points = vertices.data();
    int32_t* const all_winners = outputs[0].data<int32_t>();
    float *const all_weights = outputs[1].data(), *const all_depths = outputs[2].data();
    const int64_t bands = (height + kBandRows - 1) / kBandRows;
    const double nanoseconds = 20.0 * faces + 8.0 * width * height / bands;
    ParallelFor(batch * bands, nanoseconds, [&](int64_t begin, int64_t end) {
      std::vector<Corner> corners(count);
      Vectorized([&](auto) {
        for (int64_t job = begin; job < end; ++job) {
          const int64_t image = job / bands, top = job % bands * kBandRows;
          const int64_t bottom = std::min(height, top + kBandRows);
          for (int64_t i = 0; i < count; ++i) corners[i] = Snap(points + 3 * (image * count + i));
          int32_t* const winners = all_winners + image * height * width;
          float* const weights = all_weights + image * height * width * 3;
          float* const depths = all_depths + image * height * width;
          std::fill(winners + top * width, winners + bottom * width, -1);
          std::fill(weights + 3 * top * width, weights + 3 * bottom * width, 0.0f);
          std::fill(depths + top * width, depths + bottom * width, -INFINITY);
          const Span columns{0, static_cast<int32_t>(width - 1)};
          const Span rows{static_cast<int32_t>(top), static_cast<int32_t>(bottom - 1)};
          for (int64_t face = 0; face < faces; ++face) {
            const int32_t* const index = indices + 3 * face;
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
      });
    });
  }
};

[[maybe_unused]] const bool registered = RegisterOp<Rasterize>(
    "MnemofaceRasterize", {"vertices: float", "triangles: int32", "size: float"},
    {"triangle: int32", "weights: float", "depth: float"}, {});

}  // namespace
}  // namespace mnemoface

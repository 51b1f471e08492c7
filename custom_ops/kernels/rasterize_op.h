// MnemofaceRasterize, the Z-buffer. mnemoface_ops/rasterizing.py documents it.
#ifndef MNEMOFACE_KERNELS_RASTERIZE_OP_H_
#define MNEMOFACE_KERNELS_RASTERIZE_OP_H_

#include <algorithm>

#include "op_api.h"
#include "raster.h"
#include "simd.h"

namespace mnemoface {

template <class Device>
struct RasterizeOp {
  static constexpr int64_t kMaxSide = 16384;

  explicit RasterizeOp(const Attributes&) {}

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
    Draw(Device(call), {batch, count, faces, height, width, vertices.data(), indices,
                        outputs[0].data<int32_t>(), outputs[1].data(), outputs[2].data()});
  }
};

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_RASTERIZE_OP_H_

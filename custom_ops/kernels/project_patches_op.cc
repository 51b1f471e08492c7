// MnemofaceProjectPatches. mnemoface_ops/fused.py documents it.
#include <algorithm>
#include <vector>

#include "matrix_tiles.h"
#include "op_api.h"
#include "patch_sampler.h"
#include "rounding.h"
#include "simd.h"
#include "threads.h"

namespace mnemoface {
namespace {

// Images whose patches at one point are multiplied together.
constexpr int64_t kGroup = 9;

struct ProjectPatches {
  explicit ProjectPatches(const Attributes&) {}

  static void InferShapes(const Inference& shapes) {
    shapes.Input(1, 3);
    shapes.Input(2, 6);
    shapes.Output(0, {shapes.Axes(shapes.Input(0, 4), 0, 1), shapes.Input(3, 2)});
  }

  void Compute(const Call& call) const {
    const Tensor maps = call.Input(0, "maps", {kAny, kAny, kAny, kAny});
    const Tensor centres = call.Input(1, "centres", {maps.dim(0), kAny, 2});
    const int64_t batch = centres.dim(0), points = centres.dim(1);
    const Tensor weights =
        call.Input(2, "weights", {points, kAny, kAny, kAny, maps.dim(3), kPanel});
    const int64_t panels = weights.dim(1), outputs = panels * kPanel;
    const Tensor bias = call.Input(3, "bias", {points, outputs});
    const PatchGeometry geometry{maps.dim(1), maps.dim(2), maps.dim(3), weights.dim(2), 1.0f};
    if (weights.dim(3) != geometry.size || panels < 1 || geometry.patch_values() < 1 ||
        geometry.image_values() < 1) {
      Refuse("maps must have a pixel and weights must be square and not empty, not " +
             ToString(maps.shape()) + " and " + ToString(weights.shape()));
    }
    float* const result = call.Output(0, {batch, points, outputs}).data();
    const float *pixels = maps.data(), *xy = centres.data();
    const float *matrices = weights.data(), *biases = bias.data(), *scales = nullptr;
    const int64_t depth = geometry.patch_values(), groups = (batch + kGroup - 1) / kGroup;
    const int packing = call.input_count() > 4 && depth % 2 == 0 && HasPacking() ? 2 : 1;
    if (packing > 1) {
      matrices = call.Input(4, "rounded", {points * panels, depth / packing, kPanel}).data();
      scales = call.Input(call.input_count() - 1, "scales", {points * outputs}).data();
    }
    const int64_t length = depth / packing;
    const double nanoseconds = std::min(batch, kGroup) * depth * (0.2 + outputs / 100.0);

    ParallelFor(groups * points, nanoseconds, [&](int64_t begin, int64_t end) {
      std::vector<float> patch(depth), inputs(kGroup * length);
      Vectorized(packing, [&](auto lanes) {
        using L = decltype(lanes);
        WithSampler(geometry, [&](auto sampler) {
          for (int64_t i = begin; i < end; ++i) {
            const int64_t first = i / points * kGroup, point = i % points;
            const int64_t count = std::min(kGroup, batch - first);
            Row rows[kGroup];
            for (int64_t k = 0; k < count; ++k) {
              const int64_t index = (first + k) * points + point;
              float* const input = &inputs[k * length];
              sampler.Sample(pixels + (first + k) * geometry.image_values(), xy + 2 * index,
                             L::kRounded ? patch.data() : input);
              rows[k] = {input, nullptr, result + index * outputs};
              if (L::kRounded) {
                rows[k].scale = RoundingStep<L::kPacking>(patch.data(), depth);
                Round<L::kPacking>(patch.data(), depth, rows[k].scale, input);
              }
            }
            const Product product{matrices + point * length * outputs, biases + point * outputs,
                                  panels, 1, length, 0, true,
                                  L::kRounded ? scales + point * outputs : nullptr};
            Multiply<L>(product, rows, count);
          }
        });
      });
    });
  }
};

[[maybe_unused]] const bool registered = RegisterOp<ProjectPatches>(
    "MnemofaceProjectPatches",
    {"maps: float", "centres: float", "weights: float", "bias: float", "rounded: N * int32",
     "scales: N * float"},
    {"features: float"}, {"N: int >= 0 = 0"});

}  // namespace
}  // namespace mnemoface

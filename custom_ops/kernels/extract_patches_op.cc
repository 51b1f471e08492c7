// MnemofaceExtractPatches and its two gradients. mnemoface_ops/patches.py documents them.
#include <algorithm>

#include "op_api.h"
#include "patch_sampler.h"
#include "simd.h"
#include "threads.h"

namespace mnemoface {
namespace {

// The checked inputs that the three ops share.
struct PatchInputs {
  explicit PatchInputs(const Call& call)
      : images(call.Input(0, "images", {kAny, kAny, kAny, kAny})),
        centres(call.Input(1, "centres", {images.dim(0), kAny, 2})),
        batch(centres.dim(0)),
        points(centres.dim(1)) {
    // The size is the shape of an empty tensor: the C API shows a shape function no attributes.
    const int64_t size = call.Input(3, "size", {kAny, 0}).dim(0);
    const float spacing = *call.Input(2, "spacing", {}).data();
    geometry = {images.dim(1), images.dim(2), images.dim(3), size, spacing};
    if (size < 1 || size > 4096) Refuse("size must be 1 to 4096, not " + std::to_string(size));
    if (geometry.height < 1 || geometry.width < 1) {
      Refuse("images must have at least one pixel, not shape " + ToString(images.shape()));
    }
  }

  Shape patches_shape() const {
    return {batch, points, geometry.size, geometry.size, geometry.channels};
  }

  // Calls visit(sampler, image, centre, index) for each patch. With `by_image`, one thread takes
  // all of an image's patches, in order.
  template <class Visit>
  void ForEachPatch(bool by_image, const Visit& visit) const {
    if (images.type() == TF_UINT8) return ForEachPatch(images.data<uint8_t>(), by_image, visit);
    ForEachPatch(images.data<float>(), by_image, visit);
  }

  template <class T, class Visit>
  void ForEachPatch(const T* pixels, bool by_image, const Visit& visit) const {
    if (points == 0) return;
    const int64_t group = by_image ? points : 1;
    const float* const xy = centres.data();
    const double nanoseconds = group * (10 + 0.3 * geometry.patch_values());
    ParallelFor(batch * points / group, nanoseconds, [&](int64_t begin, int64_t end) {
      Vectorized([&](auto) {
        WithSampler(geometry, [&](auto sampler) {
          for (int64_t i = begin * group; i < end * group;) {
            const T* image = pixels + i / points * geometry.image_values();
            const int64_t stop = std::min(end * group, (i / points + 1) * points);
            for (; i < stop; ++i) visit(sampler, image, xy + 2 * i, i);
          }
        });
      });
    });
  }

  const Tensor images, centres;
  const int64_t batch, points;
  PatchGeometry geometry;
};

struct ExtractPatches {
  explicit ExtractPatches(const Attributes&) {}

  static void InferShapes(const Inference& shapes) {
    const auto images = shapes.Input(0, 4), centres = shapes.Input(1, 3);
    shapes.Input(2, 0);
    const auto side = shapes.Axes(shapes.Input(3, 2), 0, 1);
    const int64_t batch = shapes.Size(images, 0), centres_batch = shapes.Size(centres, 0);
    const int64_t coordinates = shapes.Size(centres, 2);
    if ((coordinates != kAny && coordinates != 2) ||
        (batch != kAny && centres_batch != kAny && batch != centres_batch)) {
      Refuse("centres must have shape " + ToString({batch, kAny, 2}) + ", not " +
             ToString({centres_batch, shapes.Size(centres, 1), coordinates}));
    }
    shapes.Output(0, {shapes.Axes(batch == kAny ? centres : images, 0, 1),
                      shapes.Axes(centres, 1, 2), side, side, shapes.Axes(images, 3, 4)});
  }

  void Compute(const Call& call) const {
    const PatchInputs in(call);
    const Tensor output = call.Output(0, in.patches_shape());
    float* const patches = output.data();
    const int64_t values = in.geometry.patch_values();
    in.ForEachPatch(false, [=](auto& sampler, auto* image, const float* centre, int64_t i) {
      sampler.Sample(image, centre, patches + i * values);
    });
  }
};

struct ImageGradient {
  explicit ImageGradient(const Attributes&) {}

  static void InferShapes(const Inference& shapes) { shapes.Output(0, {shapes.Input(0, 4)}); }

  void Compute(const Call& call) const {
    const PatchInputs in(call);
    const Tensor gradient = call.Input(4, "gradient", in.patches_shape());
    const Tensor output = call.Output(0, in.images.shape());
    const float* const from = gradient.data();
    float* const to = output.data();
    std::fill_n(to, in.batch * in.geometry.image_values(), 0.0f);
    // Patches overlap. One thread to an image avoids races and gives the same sums on every run.
    in.ForEachPatch(true, [&](auto& sampler, auto*, const float* centre, int64_t i) {
      sampler.AddImageGradient(from + i * in.geometry.patch_values(), centre,
                               to + i / in.points * in.geometry.image_values());
    });
  }
};

struct CentreGradient {
  explicit CentreGradient(const Attributes&) {}

  static void InferShapes(const Inference& shapes) { shapes.Output(0, {shapes.Input(1, 3)}); }

  void Compute(const Call& call) const {
    const PatchInputs in(call);
    const Tensor gradient = call.Input(4, "gradient", in.patches_shape());
    const Tensor output = call.Output(0, in.centres.shape());
    const float* const from = gradient.data();
    float* const to = output.data();
    in.ForEachPatch(false, [&](auto& sampler, auto* image, const float* centre, int64_t i) {
      sampler.CentreGradient(from + i * in.geometry.patch_values(), image, centre, to + 2 * i);
    });
  }
};

template <class Op>
bool RegisterGradient(const char* name) {
  return RegisterOp<Op>(
      name, {"images: T", "centres: float", "spacing: float", "size: float", "gradient: float"},
      {"output: float"}, {"T: {uint8, float}"});
}

[[maybe_unused]] const bool registered[] = {
    RegisterOp<ExtractPatches>("MnemofaceExtractPatches",
                               {"images: T", "centres: float", "spacing: float", "size: float"},
                               {"patches: float"}, {"T: {uint8, float}"}),
    RegisterGradient<ImageGradient>("MnemofaceExtractPatchesImageGrad"),
    RegisterGradient<CentreGradient>("MnemofaceExtractPatchesCentreGrad"),
};

}  // namespace
}  // namespace mnemoface

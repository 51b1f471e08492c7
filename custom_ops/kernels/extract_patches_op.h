// MnemofaceExtractPatches and its two gradients. mnemoface_ops/patches.py documents them.
#ifndef MNEMOFACE_KERNELS_EXTRACT_PATCHES_OP_H_
#define MNEMOFACE_KERNELS_EXTRACT_PATCHES_OP_H_

#include "op_api.h"
#include "patches.h"

namespace mnemoface {

// The checked inputs that the three ops share.
struct PatchInputs {
  explicit PatchInputs(const Call& call)
      : images(call.Input(0, "images", {kAny, kAny, kAny, kAny})),
        centres(call.Input(1, "centres", {images.dim(0), kAny, 2})) {
    // The size is the shape of an empty tensor: the C API shows a shape function no attributes.
    const int64_t size = call.Input(3, "size", {kAny, 0}).dim(0);
    const float spacing = *call.Input(2, "spacing", {}).data();
    if (size < 1 || size > 4096) Refuse("size must be 1 to 4096, not " + std::to_string(size));
    if (images.dim(1) < 1 || images.dim(2) < 1) {
      Refuse("images must have at least one pixel, not shape " + ToString(images.shape()));
    }
    const PatchGeometry geometry{images.dim(1), images.dim(2), images.dim(3), size, spacing};
    job = {geometry,      centres.dim(0), centres.dim(1), images.data(), images.type() == TF_UINT8,
           centres.data()};
    patches_shape = {job.batch, job.points, size, size, geometry.channels};
  }

  const Tensor images, centres;
  PatchJob job;
  Shape patches_shape;
};

template <class Device>
struct ExtractPatchesOp {
  explicit ExtractPatchesOp(const Attributes&) {}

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
    CutPatches(Device(call), in.job, call.Output(0, in.patches_shape).data());
  }
};

template <class Device>
struct ImageGradientOp {
  explicit ImageGradientOp(const Attributes&) {}

  static void InferShapes(const Inference& shapes) { shapes.Output(0, {shapes.Input(0, 4)}); }

  void Compute(const Call& call) const {
    const PatchInputs in(call);
    const Tensor gradient = call.Input(4, "gradient", in.patches_shape);
    ImageGradient(Device(call), in.job, gradient.data(), call.Output(0, in.images.shape()).data());
  }
};

template <class Device>
struct CentreGradientOp {
  explicit CentreGradientOp(const Attributes&) {}

  static void InferShapes(const Inference& shapes) { shapes.Output(0, {shapes.Input(1, 3)}); }

  void Compute(const Call& call) const {
    const PatchInputs in(call);
    const Tensor gradient = call.Input(4, "gradient", in.patches_shape);
    const Tensor output = call.Output(0, in.centres.shape());
    CentreGradient(Device(call), in.job, gradient.data(), output.data());
  }
};

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_EXTRACT_PATCHES_OP_H_

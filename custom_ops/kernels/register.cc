// Defines the ops that have a kernel for each device, and registers the CPU's.
#include "extract_patches_op.h"
#include "op_api.h"
#include "rasterize_op.h"

namespace mnemoface {
namespace {

template <class Op>
bool RegisterGradient(const char* name) {
  return RegisterOp<Op>(
      name, {"images: T", "centres: float", "spacing: float", "size: float", "gradient: float"},
      {"output: float"}, {"T: {uint8, float}"});
}

[[maybe_unused]] const bool registered[] = {
    RegisterOp<ExtractPatchesOp<OnCpu>>(
        "MnemofaceExtractPatches", {"images: T", "centres: float", "spacing: float", "size: float"},
        {"patches: float"}, {"T: {uint8, float}"}),
    RegisterGradient<ImageGradientOp<OnCpu>>("MnemofaceExtractPatchesImageGrad"),
    RegisterGradient<CentreGradientOp<OnCpu>>("MnemofaceExtractPatchesCentreGrad"),
    RegisterOp<RasterizeOp<OnCpu>>("MnemofaceRasterize",
                                   {"vertices: float", "triangles: int32", "size: float"},
                                   {"triangle: int32", "weights: float", "depth: float"}, {}),
};

}  // namespace
}  // namespace mnemoface

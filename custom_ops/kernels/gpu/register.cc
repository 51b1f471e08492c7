// Registers the GPU's kernels.
//
// Only TensorFlow's C++ API gives its stream, so a library with this file loads in just the version
// of TensorFlow that it was built against.
#include <vector>

#include "../extract_patches_op.h"
#include "../op_api.h"
#include "../rasterize_op.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "xla/stream_executor/stream.h"

namespace mnemoface {
namespace {

class OnGpu : public Gpu {
 public:
  explicit OnGpu(const Call& call) {
    // The C API's context is the C++ one under another name.
    auto* const context = reinterpret_cast<tensorflow::OpKernelContext*>(call.context());
    const tensorflow::DeviceContext* const device = context->op_device_context();
    if (!device || !device->stream()) throw OpError{TF_INTERNAL, "the GPU has no stream"};
    stream = device->stream()->platform_specific_handle().stream;
    scratch = [this, &call](size_t bytes) {
      const int64_t length = bytes;
      TF_AllocatorAttributes on_device{TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE, false};
      Status status;
      held_.emplace_back(TF_AllocateTemp(call.context(), TF_UINT8, &length, 1, &on_device, status));
      status.Check();
      return held_.back().data<void>();
    };
  }
  OnGpu(const OnGpu&) = delete;

 private:
  // TensorFlow gives freed memory only to work that comes later on the same stream.
  std::vector<Tensor> held_;
};

template <class Op>
bool RegisterPatches(const char* name) {
  return RegisterKernel<Op>(name, tensorflow::DEVICE_GPU, {"spacing", "size"});
}

[[maybe_unused]] const bool registered[] = {
    RegisterPatches<ExtractPatchesOp<OnGpu>>("MnemofaceExtractPatches"),
    RegisterPatches<ImageGradientOp<OnGpu>>("MnemofaceExtractPatchesImageGrad"),
    RegisterPatches<CentreGradientOp<OnGpu>>("MnemofaceExtractPatchesCentreGrad"),
    RegisterKernel<RasterizeOp<OnGpu>>("MnemofaceRasterize", tensorflow::DEVICE_GPU,
                                       {"triangles", "size"}),
};

}  // namespace
}  // namespace mnemoface

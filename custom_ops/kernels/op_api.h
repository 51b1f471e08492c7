// A thin C++ layer over TensorFlow's C API for ops and kernels.
//
// The C API is stable, so one built library loads in several TensorFlow versions. Errors are
// thrown as OpError inside this library and become a status at the boundary.
#ifndef MNEMOFACE_KERNELS_OP_API_H_
#define MNEMOFACE_KERNELS_OP_API_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "devices.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

namespace mnemoface {

using Shape = std::vector<int64_t>;

struct OpError {
  TF_Code code;
  std::string message;
};

// Pass it where the C API wants a status, then call Check().
class Status {
 public:
  operator TF_Status*() const { return status_.get(); }
  void Check() const {
    if (TF_GetCode(*this) != TF_OK) throw OpError{TF_GetCode(*this), TF_Message(*this)};
  }

 private:
  std::unique_ptr<TF_Status, void (*)(TF_Status*)> status_{TF_NewStatus(), TF_DeleteStatus};
};

// Runs `body`. If it throws, the error goes into `status` and the result is false.
template <class Body>
bool Succeeds(TF_Status* status, const Body& body) {
  try {
    body();
    return true;
  } catch (const OpError& error) {
    TF_SetStatus(status, error.code, error.message.c_str());
  } catch (const std::bad_alloc&) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::runtime_error& error) {
    TF_SetStatus(status, TF_INTERNAL, error.what());
  }
  return false;
}

inline std::string ToString(const Shape& shape) {
  std::string text;
  for (int64_t size : shape) {
    text += (text.empty() ? "" : ", ") + (size < 0 ? "?" : std::to_string(size));
  }
  return "[" + text + "]";
}

[[noreturn]] inline void Refuse(const std::string& message) {
  throw OpError{TF_INVALID_ARGUMENT, message};
}

class Tensor {
 public:
  explicit Tensor(TF_Tensor* tensor) : tensor_(tensor, TF_DeleteTensor) {}

  TF_DataType type() const { return TF_TensorType(tensor_.get()); }
  int64_t dim(int axis) const { return TF_Dim(tensor_.get(), axis); }
  Shape shape() const {
    Shape shape(TF_NumDims(tensor_.get()));
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = dim(axis);
    return shape;
  }
  template <class T = float>
  T* data() const {
    return static_cast<T*>(TF_TensorData(tensor_.get()));
  }

 private:
  std::unique_ptr<TF_Tensor, void (*)(TF_Tensor*)> tensor_;
};

constexpr int64_t kAny = -1;

// What a kernel sees of one call.
class Call {
 public:
  explicit Call(TF_OpKernelContext* context) : context_(context) {}

  TF_OpKernelContext* context() const { return context_; }
  int input_count() const { return TF_NumInputs(context_); }

  // The input, after checking that it has the `expected` shape, in which kAny matches any size.
  Tensor Input(int index, const char* name, const Shape& expected) const {
    TF_Tensor* handle = nullptr;
    TF_GetInput(context_, index, &handle, status_);
    status_.Check();
    Tensor tensor(handle);
    const Shape shape = tensor.shape();
    bool matches = shape.size() == expected.size();
    for (size_t axis = 0; matches && axis < shape.size(); ++axis) {
      matches = expected[axis] == kAny || expected[axis] == shape[axis];
    }
    if (!matches) {
      Refuse(std::string(name) + " must have shape " + ToString(expected) + ", not " +
             ToString(shape));
    }
    return tensor;
  }

  // A new, uninitialised output, of a type of four bytes.
  Tensor Output(int index, const Shape& shape, TF_DataType type = TF_FLOAT) const {
    // TensorFlow aborts on a shape whose size overflows, even if another axis is empty.
    double extent = 1;
    size_t bytes = sizeof(float);
    for (int64_t size : shape) extent *= size > 0 ? size : 1, bytes *= size;
    if (extent > 1e12) Refuse("an output of shape " + ToString(shape) + " is too large");
    Tensor tensor(
        TF_AllocateOutput(context_, index, type, shape.data(), shape.size(), bytes, status_));
    status_.Check();
    return tensor;
  }

 private:
  TF_OpKernelContext* context_;
  Status status_;
};

// What a kernel's constructor sees of its node.
class Attributes {
 public:
  explicit Attributes(TF_OpKernelConstruction* node) : node_(node) {}

  int Int(const char* name) const {
    return Get<int32_t>(TF_OpKernelConstruction_GetAttrInt32, name);
  }
  bool Bool(const char* name) const {
    return Get<TF_Bool>(TF_OpKernelConstruction_GetAttrBool, name);
  }

 private:
  template <class T, class Getter>
  T Get(Getter getter, const char* name) const {
    T value{};
    Status status;
    getter(node_, name, &value, status);
    status.Check();
    return value;
  }

  TF_OpKernelConstruction* node_;
};

// What a shape function sees: shapes that may be partly unknown.
class Inference {
 public:
  using Handle = std::shared_ptr<TF_ShapeHandle>;

  explicit Inference(TF_ShapeInferenceContext* context) : context_(context) {}

  Handle Input(int index, int rank) const {
    Handle given = NewHandle(), ranked = NewHandle();
    TF_ShapeInferenceContextGetInput(context_, index, given.get(), status_);
    status_.Check();
    TF_ShapeInferenceContextWithRank(context_, given.get(), rank, ranked.get(), status_);
    status_.Check();
    return ranked;
  }

  Handle Axes(const Handle& shape, int begin, int end) const {
    Handle part = NewHandle();
    TF_ShapeInferenceContextSubshape(context_, shape.get(), begin, end, part.get(), status_);
    status_.Check();
    return part;
  }

  // The size of one axis, or kAny.
  int64_t Size(const Handle& shape, int axis) const {
    std::unique_ptr<TF_DimensionHandle, void (*)(TF_DimensionHandle*)> size(
        TF_NewDimensionHandle(), TF_DeleteDimensionHandle);
    TF_ShapeInferenceContextDim(context_, shape.get(), axis, size.get());
    return TF_DimensionHandleValueKnown(size.get()) ? TF_DimensionHandleValue(size.get()) : kAny;
  }

  // One axis of a given size, or of an unknown size for kAny.
  Handle Axis(int64_t size) const {
    return Handle(TF_ShapeInferenceContextVectorFromSize(context_, size), TF_DeleteShapeHandle);
  }

  // Sets an output's shape to the parts, joined.
  void Output(int index, std::initializer_list<Handle> parts) const {
    Handle whole(TF_ShapeInferenceContextScalar(context_), TF_DeleteShapeHandle);
    for (const Handle& part : parts) {
      Handle joined = NewHandle();
      TF_ShapeInferenceContextConcatenateShapes(context_, whole.get(), part.get(), joined.get(),
                                                status_);
      status_.Check();
      whole = joined;
    }
    TF_ShapeInferenceContextSetOutput(context_, index, whole.get(), status_);
    status_.Check();
  }

 private:
  static Handle NewHandle() { return Handle(TF_NewShapeHandle(), TF_DeleteShapeHandle); }

  TF_ShapeInferenceContext* context_;
  Status status_;
};

using Specs = std::initializer_list<const char*>;

// The device of an op that has a kernel for each is made from the call.
struct OnCpu : Cpu {
  explicit OnCpu(const Call&) {}
};

// `Op` has a constructor from Attributes, and `void Compute(const Call&) const`.
template <class Op>
bool RegisterKernel(const char* name, const char* device, Specs host_inputs = {}) {
  const auto create = [](TF_OpKernelConstruction* node) -> void* {
    Op* kernel = nullptr;
    Status status;
    if (!Succeeds(status, [&] { kernel = new Op(Attributes(node)); })) {
      TF_OpKernelConstruction_Failure(node, status);
    }
    return kernel;
  };
  const auto compute = [](void* kernel, TF_OpKernelContext* context) {
    Status status;
    if (!Succeeds(status, [&] { static_cast<const Op*>(kernel)->Compute(Call(context)); })) {
      TF_OpKernelContext_Failure(context, status);
    }
  };
  const auto destroy = [](void* kernel) { delete static_cast<Op*>(kernel); };
  TF_KernelBuilder* builder = TF_NewKernelBuilder(name, device, create, compute, destroy);
  for (const char* input : host_inputs) TF_KernelBuilder_HostMemory(builder, input);
  Status status;
  TF_RegisterKernelBuilder(name, builder, status);
  return TF_GetCode(status) == TF_OK;
}

// Registers an op and its CPU kernel, which also has `static void InferShapes(const Inference&)`.
template <class Op>
bool RegisterOp(const char* name, Specs inputs, Specs outputs, Specs attributes) {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  for (const char* spec : inputs) TF_OpDefinitionBuilderAddInput(op, spec);
  for (const char* spec : outputs) TF_OpDefinitionBuilderAddOutput(op, spec);
  for (const char* spec : attributes) TF_OpDefinitionBuilderAddAttr(op, spec);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(
      op, [](TF_ShapeInferenceContext* context, TF_Status* status) {
        Succeeds(status, [&] { Op::InferShapes(Inference(context)); });
      });
  Status status;
  TF_RegisterOpDefinition(op, status);
  return RegisterKernel<Op>(name, "CPU");
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_OP_API_H_

// MnemofaceFusedConv. mnemoface_ops/fused.py documents it.
#include <algorithm>
#include <vector>

#include "matrix_tiles.h"
#include "op_api.h"
#include "rounding.h"
#include "simd.h"
#include "threads.h"

namespace mnemoface {
namespace {

// A band of output rows is worked on at once. Its inputs should stay in the L2 cache.
constexpr int64_t kBandValues = 32 * 1024;

// One axis of a convolution with TensorFlow's "SAME" padding.
struct Axis {
  Axis(int64_t input, int64_t size, int64_t stride)
      : input(input),
        output((input + stride - 1) / stride),
        padded(std::max(input, (output - 1) * stride + size)),
        before((padded - input) / 2) {}
  const int64_t input, output, padded, before;
};

class Convolution {
 public:
  Convolution(const Call& call, int64_t stride, bool relu, bool coarser, int packing)
      : images_(call.Input(0, "images", {kAny, kAny, kAny, kAny})),
        weights_(call.Input(1, "weights", {kAny, kAny, kAny, images_.dim(3), kPanel})),
        pixels_(images_.data()),
        batch_(images_.dim(0)),
        channels_(images_.dim(3)),
        size_(weights_.dim(1)),
        outputs_(weights_.dim(0) * kPanel),
        stride_(stride),
        shift_(coarser),
        y_(images_.dim(1), size_, stride),
        x_(images_.dim(2), size_, stride) {
    if (size_ < 1 || weights_.dim(2) != size_ || outputs_ < 1 || channels_ < 1) {
      Refuse("weights must be square and not empty, not " + ToString(weights_.shape()));
    }
    const Tensor bias = call.Input(2, "bias", {outputs_});
    product_ = {weights_.data(), bias.data(),          weights_.dim(0), size_,
                size_ * channels_, x_.padded * channels_, relu};
    const Tensor rounded = call.Input(3, "rounded", {kAny, kAny, kPanel});
    // Runs must start on whole lanes.
    const bool odd = (product_.run_length | product_.run_stride | stride_ * channels_) % packing;
    if (rounded.dim(0) > 0 && !odd && HasPacking()) {
      const Shape shape{product_.panels, size_ * product_.run_length / packing, kPanel};
      product_.weights = call.Input(3, "rounded", shape).data();
      product_.scales = call.Input(4, "scales", {outputs_}).data();
      packing_ = packing, product_.run_length /= packing, product_.run_stride /= packing;
    }
    if (call.input_count() > 5) {
      const Shape shape{batch_, Coarser(y_.output), Coarser(x_.output), outputs_};
      add_ = call.Input(5, "add", shape).data();
    }
    result_ = call.Output(0, {batch_, y_.output, x_.output, outputs_}).data();
  }

  void Run() const {
    if (y_.output == 0 || x_.output == 0) return;
    const int64_t band = std::clamp<int64_t>(kBandValues / (x_.padded * channels_ * stride_), 4, 64);
    const int64_t bands = (y_.output + band - 1) / band;
    const double products = 1.0 * x_.output * y_.output * size_ * size_ * channels_ * outputs_;
    ParallelFor(batch_ * bands, products / bands / 100, [&](int64_t begin, int64_t end) {
      std::vector<float> padded(((std::min(band, y_.output) - 1) * stride_ + size_) *
                                product_.run_stride);
      std::vector<Row> rows(std::min(band, y_.output) * x_.output);
      Vectorized(packing_, [&](auto lanes) {
        for (int64_t i = begin; i < end; ++i) {
          const int64_t first = i % bands * band, count = std::min(band, y_.output - first);
          PlaceRows<decltype(lanes)::kPacking>(i / bands, first, count, padded.data(), rows.data());
          Multiply<decltype(lanes)>(product_, rows.data(), count * x_.output,
                                    After(i / bands, first + count, count));
        }
      });
    });
  }

 private:
  int64_t Coarser(int64_t length) const { return (length + shift_) >> shift_; }

  // The inputs of as many output rows again, from `first` on. They may be the next image's.
  Ahead After(int64_t image, int64_t first, int64_t count) const {
    const int64_t values = x_.input * channels_, all = batch_ * y_.input;
    const int64_t top = image * y_.input + std::min(first * stride_, y_.input);
    return {pixels_ + top * values, pixels_ + std::min(all, top + count * stride_) * values,
            (stride_ * stride_ * channels_ + 15) / 16};
  }

  // Copies, or rounds, the input rows under a band into `padded`, whose margins stay zero.
  // Returns the step of the rounding.
  template <int kPacking>
  float Pad(const float* pixels, int64_t top, int64_t count, float* padded) const {
    const int64_t values = x_.input * channels_, before = x_.before * channels_;
    const int64_t low = std::max<int64_t>(top, 0), high = std::min(top + count, y_.input);
    const float step =
        kPacking > 1 ? RoundingStep<kPacking>(pixels + low * values, (high - low) * values) : 1;
    for (int64_t y = top; y < top + count; ++y, padded += product_.run_stride) {
      if (y < low || y >= high) {
        std::fill_n(padded, product_.run_stride, 0.0f);
      } else if (kPacking > 1) {
        Round<kPacking>(pixels + y * values, values, step, padded, before);
      } else {
        std::copy_n(pixels + y * values, values, padded + before);
      }
    }
    return step;
  }

  template <int kPacking>
  void PlaceRows(int64_t image, int64_t first, int64_t count, float* padded, Row* row) const {
    const int64_t top = first * stride_ - y_.before, values = x_.input * channels_;
    const float* const pixels = pixels_ + image * y_.input * values;
    const bool pads = size_ > 1 || (kPacking > 1 && y_.input > 1);
    float step = pads ? Pad<kPacking>(pixels, top, (count - 1) * stride_ + size_, padded) : 1;
    for (int64_t y = first; y < first + count; ++y, padded += stride_ * product_.run_stride) {
      const int64_t added = (image * Coarser(y_.output) + (y >> shift_)) * Coarser(x_.output);
      float* output = result_ + (image * y_.output + y) * x_.output * outputs_;
      for (int64_t x = 0; x < x_.output; ++x) {
        float* const place = padded + x * stride_ * channels_ / kPacking;
        const float* input = pads ? place : pixels + (y * values + x * channels_) * stride_;
        if (kPacking > 1 && !pads) {
          // A dense layer's pixels are different faces, which must not change each other's result.
          step = RoundingStep<kPacking>(input, channels_);
          Round<kPacking>(input, channels_, step, place);
          input = place;
        }
        *row++ = {input, add_ ? add_ + (added + (x >> shift_)) * outputs_ : nullptr,
                  output + x * outputs_, step};
      }
    }
  }

  const Tensor images_, weights_;
  const float* const pixels_;
  const int64_t batch_, channels_, size_, outputs_, stride_, shift_;
  const Axis y_, x_;
  Product product_;
  int packing_ = 1;  // Inputs in each of the product's floats.
  const float* add_ = nullptr;
  float* result_ = nullptr;
};

struct FusedConv {
  explicit FusedConv(const Attributes& node)
      : stride(node.Int("stride")),
        packing(node.Bool("in_bytes") ? 4 : 2),
        relu(node.Bool("relu")),
        coarser(node.Bool("coarser")) {}

  static void InferShapes(const Inference& shapes) {
    shapes.Input(1, 5);
    shapes.Output(0, {shapes.Axes(shapes.Input(0, 4), 0, 1), shapes.Axis(kAny), shapes.Axis(kAny),
                      shapes.Input(2, 1)});
  }

  void Compute(const Call& call) const { Convolution(call, stride, relu, coarser, packing).Run(); }

  const int stride, packing;
  const bool relu, coarser;
};

[[maybe_unused]] const bool registered = RegisterOp<FusedConv>(
    "MnemofaceFusedConv",
    {"images: float", "weights: float", "bias: float", "rounded: int32", "scales: float",
     "add: N * float"},
    {"output: float"},
    {"N: int >= 0", "stride: int >= 1", "relu: bool", "coarser: bool", "in_bytes: bool = false"});

}  // namespace
}  // namespace mnemoface

// MnemofaceFusedConv. mnemoface_ops/fused.py documents it.
#include <algorithm>
#include <vector>

#include "matrix_tiles.h"
#include "op_api.h"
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
  Convolution(const Call& call, int64_t stride, bool relu, bool coarser)
      : images_(call.Input(0, "images", {kAny, kAny, kAny, kAny})),
        weights_(call.Input(1, "weights", {kAny, kAny, kAny, images_.dim(3), kPanel})),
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
    if (call.input_count() > 3) {
      const Shape shape{batch_, Coarser(y_.output), Coarser(x_.output), outputs_};
      add_ = call.Input(3, "add", shape).data();
    }
    result_ = call.Output(0, {batch_, y_.output, x_.output, outputs_}).data();
  }

  void Run() const {
    if (y_.output == 0 || x_.output == 0) return;
    const int64_t band = std::clamp<int64_t>(kBandValues / (product_.run_stride * stride_), 4, 64);
    const int64_t bands = (y_.output + band - 1) / band;
    const double products = 1.0 * x_.output * y_.output * size_ * size_ * channels_ * outputs_;
    ParallelFor(batch_ * bands, products / bands / 100, [&](int64_t begin, int64_t end) {
      std::vector<float> padded(((std::min(band, y_.output) - 1) * stride_ + size_) *
                                product_.run_stride);
      std::vector<Row> rows(std::min(band, y_.output) * x_.output);
      Vectorized([&](auto lanes) {
        for (int64_t i = begin; i < end; ++i) {
          const int64_t first = i % bands * band, count = std::min(band, y_.output - first);
          PlaceRows(i / bands, first, count, Inputs(i / bands, first, count, padded.data()), rows);
          Multiply<decltype(lanes)>(product_, rows.data(), count * x_.output);
        }
      });
    });
  }

 private:
  int64_t Coarser(int64_t length) const { return (length + shift_) >> shift_; }

  // The input rows under a band, copied into `padded`, whose margins stay zero, if they need it.
  const float* Inputs(int64_t image, int64_t first, int64_t count, float* padded) const {
    const int64_t top = first * stride_ - y_.before, values = x_.input * channels_;
    const float* pixels = images_.data() + image * y_.input * values;
    if (size_ == 1) return pixels + top * values;
    for (int64_t row = 0; row < (count - 1) * stride_ + size_; ++row) {
      float* to = padded + row * product_.run_stride + x_.before * channels_;
      if (top + row < 0 || top + row >= y_.input) {
        std::fill_n(to, values, 0.0f);
      } else {
        std::copy_n(pixels + (top + row) * values, values, to);
      }
    }
    return padded;
  }

  void PlaceRows(int64_t image, int64_t first, int64_t count, const float* inputs,
                 std::vector<Row>& rows) const {
    Row* row = rows.data();
    for (int64_t y = first; y < first + count; ++y, inputs += stride_ * product_.run_stride) {
      const int64_t added = (image * Coarser(y_.output) + (y >> shift_)) * Coarser(x_.output);
      float* output = result_ + (image * y_.output + y) * x_.output * outputs_;
      for (int64_t x = 0; x < x_.output; ++x) {
        *row++ = {inputs + x * stride_ * channels_,
                  add_ ? add_ + (added + (x >> shift_)) * outputs_ : nullptr,
                  output + x * outputs_};
      }
    }
  }

  const Tensor images_, weights_;
  const int64_t batch_, channels_, size_, outputs_, stride_, shift_;
  const Axis y_, x_;
  Product product_;
  const float* add_ = nullptr;
  float* result_ = nullptr;
};

struct FusedConv {
  explicit FusedConv(const Attributes& node)
      : stride(node.Int("stride")), relu(node.Bool("relu")), coarser(node.Bool("coarser")) {}

  static void InferShapes(const Inference& shapes) {
    shapes.Input(1, 5);
    shapes.Output(0, {shapes.Axes(shapes.Input(0, 4), 0, 1), shapes.Axis(kAny), shapes.Axis(kAny),
                      shapes.Input(2, 1)});
  }

  void Compute(const Call& call) const { Convolution(call, stride, relu, coarser).Run(); }

  const int stride;
  const bool relu, coarser;
};

[[maybe_unused]] const bool registered = RegisterOp<FusedConv>(
    "MnemofaceFusedConv", {"images: float", "weights: float", "bias: float", "add: N * float"},
    {"output: float"}, {"N: int >= 0", "stride: int >= 1", "relu: bool", "coarser: bool"});

}  // namespace
}  // namespace mnemoface

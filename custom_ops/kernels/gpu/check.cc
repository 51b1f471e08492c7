// Compares each GPU kernel with the CPU's, on random and edge cases, and times both.
//
// With --on-host, the GPU's threads run one by one on the host, and no GPU is needed.
// The exit status is 0 if all agree, 1 if not, and 2 if CUDA fails.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "check_devices.h"
#include "patches_grid.h"
#include "raster_grid.h"

namespace mnemoface {
namespace {

constexpr double kTolerance = 1e-4;  // Of an array's largest value.

struct Outcome {
  std::string kernel;
  double milliseconds;
  std::vector<std::vector<float>> values;
  std::vector<int32_t> exact;
};

std::vector<float> Uniform(int64_t count, float low, float high) {
  static std::mt19937 engine(1);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(low, high)(engine);
  return values;
}

template <class T, class Device>
T* New(const Device& device, int64_t count) {
  return static_cast<T*>(device.Allocate(count * sizeof(T)));
}

template <class T, class Device>
const T* Put(const Device& device, const std::vector<T>& values) {
  T* const copy = New<T>(device, values.size());
  if (!values.empty()) device.Copy(copy, values.data(), values.size() * sizeof(T));
  return copy;
}

template <class T, class Device>
std::vector<T> Get(const Device& device, const T* from, int64_t count) {
  std::vector<T> values(count);
  if (count) device.Copy(values.data(), from, count * sizeof(T));
  return values;
}

template <class Device, class Call>
double Timed(const Device& device, const Call& call) {
  const double first = Milliseconds(device, 1, call);
  return first > 50 && !std::is_base_of_v<Gpu, Device> ? first : Milliseconds(device, 5, call);
}

struct PatchCase {
  PatchCase(const char* name, int64_t batch, int64_t points, PatchGeometry g, bool bytes)
      : name(name),
        job{g, batch, points, nullptr, bytes, nullptr},
        pixels(Uniform(batch * g.image_values(), 0, 255)),
        centres(Uniform(batch * points * 2, -2, std::max(g.height, g.width) + 2)),
        gradient(Uniform(batch * points * g.patch_values(), -1, 1)) {
    // Positions are then exact on both devices, whose slopes could differ at a pixel's edge.
    for (float& value : centres) value = std::round(value * 64) / 64;
    const float edges[] = {0, 0, -1, -1, g.width - 1.0f, g.height - 1.0f, 1.0f * g.width, 0,
                           NAN, 1, 1, INFINITY, -1e30f, 3e9f};
    if (centres.size() > std::size(edges)) std::copy_n(edges, std::size(edges), centres.begin());
  }

  template <class Device>
  std::vector<Outcome> RunOn(const Device& device) const {
    PatchJob own = job;
    own.images = Put(device, pixels);
    if (job.bytes) own.images = Put(device, std::vector<uint8_t>(pixels.begin(), pixels.end()));
    own.centres = Put(device, centres);
    const float* const from = Put(device, gradient);
    const auto run = [&](const char* kernel, size_t count, const auto& call) {
      float* const result = New<float>(device, count);
      const double time = Timed(device, [&] { call(result); });
      return Outcome{kernel, time, {Get(device, result, count)}, {}};
    };
    return {
        run("patches", gradient.size(), [&](float* to) { CutPatches(device, own, to); }),
        run("image gradient", pixels.size(), [&](float* to) { ImageGradient(device, own, from, to); }),
        run("centre gradient", centres.size(),
            [&](float* to) { CentreGradient(device, own, from, to); })};
  }

  const char* name;
  PatchJob job;
  std::vector<float> pixels, centres, gradient;
};

struct RasterCase {
  // Triangles of about `reach` px. Their depths are whole numbers from -levels to levels, and
  // level across each triangle, or else any for 0 levels.
  RasterCase(const char* name, int64_t batch, int64_t count, int64_t height, int64_t width,
             float reach, int levels)
      : name(name),
        job{batch, 3 * count, count, height, width},
        vertices(Uniform(batch * count * 9, -reach, reach)),
        triangles(3 * count) {
    const std::vector<float> places = Uniform(batch * count * 3, 0, 1);
    for (int64_t i = 0; i < batch * count * 3; ++i) {
      const float* const place = &places[i / 3 * 3];
      vertices[3 * i] += place[0] * width;
      vertices[3 * i + 1] += place[1] * height;
      if (levels) vertices[3 * i + 2] = std::round((2 * place[2] - 1) * levels);  // Some are -0.
    }
    for (int64_t i = 0; i < 3 * count; ++i) triangles[i] = i;
    if (batch * count > 5) {
      vertices[0] = NAN, vertices[11] = INFINITY, vertices[18] = 1e7f;
      triangles[9] = triangles[10];
    }
  }

  template <class Device>
  std::vector<Outcome> RunOn(const Device& device) const {
    const int64_t pixels = job.batch * job.height * job.width;
    RasterJob own = job;
    own.vertices = Put(device, vertices), own.triangles = triangles.data();
    own.winners = New<int32_t>(device, pixels);
    own.weights = New<float>(device, 3 * pixels), own.depths = New<float>(device, pixels);
    const double time = Timed(device, [&] { Draw(device, own); });
    return {{"Z-buffer",
             time,
             {Get(device, own.weights, 3 * pixels), Get(device, own.depths, pixels)},
             Get(device, own.winners, pixels)}};
  }

  const char* name;
  RasterJob job;
  std::vector<float> vertices;
  std::vector<int32_t> triangles;
};

// The largest difference, over the largest value. It is infinite for a NaN or a wrong winner.
double Difference(const Outcome& right, const Outcome& other) {
  double worst = right.exact == other.exact ? 0 : INFINITY;
  for (size_t k = 0; k < right.values.size(); ++k) {
    double largest = 1e-30, difference = 0;
    for (size_t i = 0; i < right.values[k].size(); ++i) {
      const double a = right.values[k][i], b = other.values[k][i];
      if (std::isfinite(a)) largest = std::max(largest, std::abs(a));
      if (a != b) difference = std::isnan(a - b) ? INFINITY : std::max(difference, std::abs(a - b));
    }
    worst = std::max(worst, difference / largest);
  }
  return worst;
}

template <class Device, class Case>
bool Agrees(const Case& one) {
  const std::vector<Outcome> right = one.RunOn(CheckedCpu()), others = one.RunOn(Device());
  bool all = true;
  for (size_t i = 0; i < right.size(); ++i) {
    const double difference = Difference(right[i], others[i]);
    all &= difference <= kTolerance;
    std::printf("| %s | %s | %.1e | %.3f | %.3f | %s |\n", right[i].kernel.c_str(), one.name,
                difference, right[i].milliseconds, others[i].milliseconds,
                difference <= kTolerance ? "ok" : "WRONG");
  }
  return all;
}

template <class Device>
bool AllAgree(const char* title) {
  std::printf("| Kernel | Case | Difference | CPU, ms | %s, ms | |\n", title);
  std::printf("| --- | --- | --- | --- | --- | --- |\n");
  bool all = true;
  for (const PatchCase& one : {
           PatchCase("68 of 24 px in 16 RGB images", 16, 68, {224, 224, 3, 24, 1}, false),
           PatchCase("68 of 4 px in 64 maps", 64, 68, {24, 24, 16, 4, 1}, false),
           PatchCase("bytes, spaced", 3, 40, {31, 47, 3, 5, 1.75f}, true),
           PatchCase("reversed, 5 channels", 2, 30, {9, 7, 5, 6, -0.5f}, false),
           PatchCase("one pixel", 2, 20, {1, 1, 1, 1, 1}, true),
           PatchCase("no points", 2, 0, {4, 4, 3, 2, 1}, false),
           PatchCase("no images", 0, 5, {4, 4, 3, 2, 1}, false),
       }) {
    all &= Agrees<Device>(one);
  }
  for (const RasterCase& one : {
           RasterCase("7,500 triangles in 16 images of 200 px", 16, 7500, 200, 200, 4, 0),
           RasterCase("large triangles", 1, 12, 700, 531, 900, 0),
           RasterCase("equal depths", 3, 400, 37, 50, 20, 1),
           RasterCase("one pixel", 2, 30, 1, 1, 3, 0),
           RasterCase("no triangles", 2, 0, 5, 5, 1, 0),
           RasterCase("no images", 0, 4, 5, 5, 1, 0),
       }) {
    all &= Agrees<Device>(one);
  }
  return all;
}

}  // namespace
}  // namespace mnemoface

int main(int count, char** arguments) {
  using namespace mnemoface;
  if (count == 2 && arguments[1] == std::string("--on-host")) {
    return !AllAgree<on_grid::HostGrid>("The GPU's threads on the host");
  }
  if (count > 1) return std::fprintf(stderr, "usage: %s [--on-host]\n", arguments[0]), 2;
  try {
    cudaDeviceProp gpu;
    CheckCuda(cudaGetDeviceProperties(&gpu, 0), "find a GPU");
    return !AllAgree<CheckedGpu>(gpu.name);
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}

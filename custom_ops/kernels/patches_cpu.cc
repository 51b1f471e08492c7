#include <algorithm>

#include "patch_sampler.h"
#include "patches.h"
#include "simd.h"
#include "threads.h"

namespace mnemoface {
namespace {

// Calls visit(sampler, image, centre, index) for each patch. With `by_image`, one thread takes all
// of an image's patches, in order.
template <class Visit>
void ForEachPatch(const PatchJob& job, bool by_image, const Visit& visit) {
  if (job.points == 0) return;
  const int64_t points = job.points, group = by_image ? points : 1;
  const double nanoseconds = group * (10 + 0.3 * job.geometry.patch_values());
  job.WithImages([&](auto* pixels) {
    ParallelFor(job.batch * points / group, nanoseconds, [&](int64_t begin, int64_t end) {
      Vectorized([&](auto) {
        WithSampler(job.geometry, [&](auto sampler) {
          for (int64_t i = begin * group; i < end * group;) {
            const auto* image = pixels + i / points * job.geometry.image_values();
            const int64_t stop = std::min(end * group, (i / points + 1) * points);
            for (; i < stop; ++i) visit(sampler, image, job.centres + 2 * i, i);
          }
        });
      });
    });
  });
}

}  // namespace

void CutPatches(const Cpu&, const PatchJob& job, float* patches) {
  const int64_t values = job.geometry.patch_values();
  ForEachPatch(job, false, [=](auto& sampler, auto* image, const float* centre, int64_t i) {
    sampler.Sample(image, centre, patches + i * values);
  });
}

void ImageGradient(const Cpu&, const PatchJob& job, const float* gradient, float* result) {
  std::fill_n(result, job.batch * job.geometry.image_values(), 0.0f);
  // Patches overlap. One thread to an image avoids races and gives the same sums on every run.
  ForEachPatch(job, true, [&](auto& sampler, auto*, const float* centre, int64_t i) {
    sampler.AddImageGradient(gradient + i * job.geometry.patch_values(), centre,
                             result + i / job.points * job.geometry.image_values());
  });
}

void CentreGradient(const Cpu&, const PatchJob& job, const float* gradient, float* result) {
  const int64_t values = job.geometry.patch_values();
  ForEachPatch(job, false, [=](auto& sampler, auto* image, const float* centre, int64_t i) {
    sampler.CentreGradient(gradient + i * values, image, centre, result + 2 * i);
  });
}

}  // namespace mnemoface

// Runs a kernel body with the widest vector instructions that the processor has.
//
// A body is a generic lambda that takes a Lanes<N> tag. It is inlined into one function per
// instruction set, so the library is built without -march flags and loads on any processor.
#ifndef MNEMOFACE_KERNELS_SIMD_H_
#define MNEMOFACE_KERNELS_SIMD_H_

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <type_traits>

namespace mnemoface {

// Each lane of a product holds kPacking inputs: a float, two 16-bit integers, or four bytes.
template <int N, int kInLane = 1>
struct Lanes {
  static constexpr int kCount = N;
  static constexpr int kPacking = kInLane;
  static constexpr bool kRounded = kPacking > 1;
  typedef std::conditional_t<kRounded, int32_t, float> Sum __attribute__((vector_size(4 * N)));
  // Unaligned, and allowed to alias the floats that it is loaded from.
  typedef float Vector __attribute__((vector_size(4 * N), aligned(4), may_alias));
  static Vector& At(float* p) { return *reinterpret_cast<Vector*>(p); }
  static const Vector& At(const float* p) { return *reinterpret_cast<const Vector*>(p); }
};

typedef float Four __attribute__((vector_size(16)));

inline Four LoadFour(const float* p) { return Lanes<4>::At(p); }

inline Four LoadFour(const uint8_t* p) {
  typedef int32_t Integers __attribute__((vector_size(16)));
  int32_t bytes;  // Little-endian, as TensorFlow's builds are.
  std::memcpy(&bytes, p, 4);
  return __builtin_convertvector(((Integers{} + bytes) >> Integers{0, 8, 16, 24}) & 255, Four);
}

template <class Body>
__attribute__((flatten)) void RunPortable(const Body& body) {
  body(Lanes<4>{});
}

#if defined(__x86_64__)

template <class Body>
__attribute__((flatten, target("avx2,fma"))) void RunAvx2(const Body& body) {
  body(Lanes<8>{});
}

template <class Body>
__attribute__((flatten, target("avx512f,avx512bw,avx512vl,avx512dq,avx2,fma"))) void RunAvx512(
    const Body& body) {
  body(Lanes<16>{});
}

template <int kPacking, class Body>
__attribute__((flatten, target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni,avx2,fma"))) void
RunVnni(const Body& body) {
  body(Lanes<16, kPacking>{});
}

// Floats per vector. MNEMOFACE_MAX_LANES (4 or 8) lowers it, so that one machine tests each path.
inline int WidestLanes() {
  static const int lanes = [] {
    const char* text = std::getenv("MNEMOFACE_MAX_LANES");
    const int limit = text ? std::atoi(text) : 16;
    if (limit < 8 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 4;
    const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512dq");
    return limit >= 16 && avx512 ? 16 : 8;
  }();
  return lanes;
}

#endif

// Whether the processor multiplies packed integers, a whole lane of them in the time of one float.
inline bool HasPacking() {
#if defined(__x86_64__)
  return WidestLanes() == 16 && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

template <class Body>
void Vectorized(const Body& body) {
#if defined(__x86_64__)
  if (WidestLanes() == 16) return RunAvx512(body);
  if (WidestLanes() == 8) return RunAvx2(body);
#endif
  RunPortable(body);
}

// The same on packed lanes. A packing above 1 requires HasPacking().
template <class Body>
void Vectorized(int packing, const Body& body) {
#if defined(__x86_64__)
  if (packing == 4) return RunVnni<4>(body);
  if (packing == 2) return RunVnni<2>(body);
#endif
  Vectorized(body);
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_SIMD_H_

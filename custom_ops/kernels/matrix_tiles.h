// The inner loop of the fused layers: rows of inputs times a packed matrix, in registers.
#ifndef MNEMOFACE_KERNELS_MATRIX_TILES_H_
#define MNEMOFACE_KERNELS_MATRIX_TILES_H_

#include <cstdint>
#include <cstring>
#include <limits>

namespace mnemoface {

// A packed matrix is [panels, depth, kPanel]: each panel holds kPanel of its columns.
constexpr int kPanel = 16;

// Each row of inputs is `runs` runs of `run_length` floats, which start `run_stride` apart. On packed
// lanes, each "float" of the inputs and the weights holds integers, and scales undo their rounding.
struct Product {
  const float* weights;
  const float* bias;  // [panels * kPanel]
  int64_t panels, runs, run_length, run_stride;
  bool relu;
  const float* scales = nullptr;  // [panels * kPanel]
};

// Where one row's inputs start, what to add to its outputs (or null), and where they go.
struct Row {
  const float* input;
  const float* add;
  float* output;
  float scale = 1;
};

// Memory that the caller reads next. A product fetches a share of it for each row, as it multiplies.
struct Ahead {
  const float *next = nullptr, *end = nullptr;
  int64_t lines_per_row = 0;

  void Fetch(int rows) {
    for (int64_t i = rows * lines_per_row; i > 0 && next < end; --i, next += 16) {
      __builtin_prefetch(next, 0, 2);
    }
  }
};

// sum += weights * input, in each lane.
template <class L, class Sum>
inline void Accumulate(Sum& sum, const typename L::Vector& weights, const float* input) {
  if constexpr (L::kRounded) {
    int32_t inputs;
    std::memcpy(&inputs, input, sizeof(inputs));
    Sum held = sum;  // Given an array's element, GCC would keep the whole array in memory.
    const typename L::Vector factors = weights;
    if constexpr (L::kPacking == 2) {
      asm("vpdpwssd %2, %1, %0" : "+v"(held) : "v"(Sum{} + inputs), "v"(factors));
    } else {
      asm("vpdpbusd %2, %1, %0" : "+v"(held) : "v"(Sum{} + inputs), "v"(factors));
    }
    sum = held;
  } else {
    sum += weights * *input;
  }
}

template <class L, int kRows, int kPanels>
inline void MultiplyTile(const Product& p, const Row* rows, int64_t panel) {
  using Vector = typename L::Vector;
  constexpr int kPerPanel = kPanel / L::kCount, kVectors = kPanels * kPerPanel;
  const int64_t panel_stride = p.runs * p.run_length * kPanel, column = panel * kPanel;
  const float* weights = p.weights + panel * panel_stride;
  typename L::Sum sums[kRows][kVectors];
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) sums[r][v] = typename L::Sum{};
  }
  for (int64_t run = 0; run < p.runs; ++run) {
    const int64_t begin = run * p.run_stride;
    for (int64_t k = begin; k < begin + p.run_length; ++k, weights += kPanel) {
      Vector w[kVectors];
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v) {
        w[v] = L::At(weights + v / kPerPanel * panel_stride + v % kPerPanel * L::kCount);
      }
#pragma GCC unroll 16
      for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 16
        for (int v = 0; v < kVectors; ++v) Accumulate<L>(sums[r][v], w[v], rows[r].input + k);
      }
    }
  }
  // Copies, since a store to an output might change the originals for all that the compiler knows.
  const float *const scales = p.scales, *const bias = p.bias;
  const Vector least = Vector{} - (p.relu ? 0 : std::numeric_limits<float>::infinity());
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
    const Row row = rows[r];
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) {
      const int64_t at = column + v * L::kCount;
      Vector sum = __builtin_convertvector(sums[r][v], Vector);
      if (L::kRounded) sum *= L::At(scales + at) * row.scale;
      sum += L::At(bias + at);
      if (row.add) sum += L::At(row.add + at);
      L::At(row.output + at) = sum < least ? least : sum;
    }
  }
}

// All rows for kPanels panels: in tiles of kRows, and what is left over in smaller ones.
template <class L, int kRows, int kPanels>
inline void MultiplyPanels(const Product& p, const Row* rows, int64_t count, int64_t panel,
                           Ahead& ahead) {
  for (; count >= kRows; count -= kRows, rows += kRows) {
    ahead.Fetch(kRows);
    MultiplyTile<L, kRows, kPanels>(p, rows, panel);
  }
  if constexpr (kRows > 1) {
    MultiplyPanels<L, (kRows > 4 ? 4 : 1), kPanels>(p, rows, count, panel, ahead);
  }
}

// output = relu(input * weights + bias + add) for each row. A row's result does not depend on how
// many rows there are. Tiles are as large as the instruction set's registers allow.
template <class L>
inline void Multiply(const Product& p, const Row* rows, int64_t count, Ahead ahead = {}) {
  for (int64_t panel = 0; panel < p.panels;) {
    const int64_t left = p.panels - panel;
    if constexpr (L::kCount == 16) {
      if (left >= 3 && left != 4) {
        MultiplyPanels<L, 9, 3>(p, rows, count, panel, ahead), panel += 3;
      } else if (left >= 2) {
        MultiplyPanels<L, 9, 2>(p, rows, count, panel, ahead), panel += 2;
      } else {
        MultiplyPanels<L, 9, 1>(p, rows, count, panel++, ahead);
      }
    } else {
      MultiplyPanels<L, (L::kCount == 8 ? 6 : 2), 1>(p, rows, count, panel++, ahead);
    }
  }
}

}  // namespace mnemoface

#endif  // MNEMOFACE_KERNELS_MATRIX_TILES_H_

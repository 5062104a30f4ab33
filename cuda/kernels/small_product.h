#pragma once

#include "cuda/kernels/views.h"

namespace jetspan::detail::gpu {

constexpr int warp_size = 32;

/// The stride of an operand in shared memory, for columns of `rows`, at which a warp's loads fall in
/// different banks.
constexpr int product_stride(int rows) { return (rows + 3) / 8 * 8 + 4; }

/// c = a b, or c += a b, within one block, on the tensor cores. The items of a phase that are one warp make 8
/// x 24 entries, so the product's first item must start a warp.
struct SmallProduct {
  struct Operand {
    double* data;
    int row_stride, column_stride;

    JETSPAN_HOST_DEVICE double& operator()(int i, int j) const {
      return data[i * row_stride + j * column_stride];
    }
  };
  int rows, columns, depth;
  Operand a, b, c;
  bool add;

  static constexpr int side = 8, step = 4, tiles_a_warp = 3;
  JETSPAN_HOST_DEVICE int row_tiles() const { return (rows + side - 1) / side; }
  JETSPAN_HOST_DEVICE int items() const {
    return warp_size * row_tiles() * ((columns + side * tiles_a_warp - 1) / (side * tiles_a_warp));
  }

  JETSPAN_HOST_DEVICE void operator()(int item) const {
    const int lane = item % warp_size, warp = item / warp_size;
    const int row = warp % row_tiles() * side + lane / step, first = warp / row_tiles() * side * tiles_a_warp;
    double sums[tiles_a_warp][2]{};  // NOLINT: std::array is not callable on a device
    for (int start = 0; start < depth; start += step) {
      const auto left = [&](int k) { return start + k < depth && row < rows ? a(row, start + k) : 0; };
      for (int t = 0; t < tiles_a_warp; ++t)
        accumulate(lane, sums[t], left, [&](int k, int j) {
          const int column = first + t * side + j;
          return start + k < depth && column < columns ? b(start + k, column) : 0;
        });
    }
    for (int t = 0; t < tiles_a_warp; ++t)
      for (int j = 0; j < 2; ++j)
        if (const int column = first + t * side + 2 * (lane % step) + j; row < rows && column < columns)
          c(row, column) = add ? c(row, column) + sums[t][j] : sums[t][j];
  }

  /// An 8 x 4 matrix times a 4 x 8 one. A lane has two entries of one row of the result, and `left` is that
  /// row's. On a card each lane loads one entry of each factor, and the warp shares them.
  template <class Left, class Right>
  JETSPAN_HOST_DEVICE static void accumulate(int lane, double* sums, const Left& left, const Right& right) {
#ifdef __CUDA_ARCH__
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sums[0]), "+d"(sums[1])
                 : "d"(left(lane % step)), "d"(right(lane % step, lane / step)));
#else
    for (int j = 0; j < 2; ++j)
      for (int k = 0; k < step; ++k) sums[j] += left(k) * right(k, 2 * (lane % step) + j);
#endif
  }
};

}  // namespace jetspan::detail::gpu

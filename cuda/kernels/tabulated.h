#pragma once

#include "cuda/kernels/views.h"

namespace jetspan::detail::gpu {

/// Adds one block of `TabulatedColumns` to a matrix. A thread takes one row of a few columns, so all threads
/// of a warp follow one list of factors.
struct AddTabulated {
  static constexpr const char* name = "AddTabulated";
  static constexpr int width = 16;
  Columns table;  ///< A column for each number.
  const int *starts, *factors;
  Columns target;
  Index rows, columns;

  Grid grid() const { return {divide_up(rows, block_size) * divide_up(columns, width)}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Index strips = divide_up(columns, width), top = threads.index / strips * block_size,
                first = threads.index % strips * width;
    threads.each(at_most(block_size, rows - top), [&](int item) {
      for (Index j = first; j < first + at_most(width, columns - first); ++j) {
        double sum = 0;
        for (int k = starts[j]; k < starts[j + 1]; ++k) {
          double product = 1;
          for (; factors[k] >= 0; ++k) product *= table(top + item, factors[k]);
          sum += product;
        }
        target(top + item, j) += sum;
      }
    });
  }
};

}  // namespace jetspan::detail::gpu

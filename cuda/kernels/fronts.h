#pragma once

// What kernels see of the elimination tree of `auto`.
//
// Each cluster of the tree is a front: an upper triangle that absorbs dense rows by Householder reflections.
// A patch starts from its ridges and absorbs its assembled rows. A merge interleaves the open parts of its
// children's triangles, and absorbs the second child's rows for the columns that both have.
//
// Places are offsets into the arrays of `Fronts`, so a plan can be made before its memory is taken.

#include "cuda/kernels/views.h"

namespace jetspan::detail::gpu {

/// The reflectors of a panel are applied together. A row of a panel is one access of a warp.
constexpr int panel_width = 32;
constexpr int panel_square = panel_width * panel_width;
/// Two panels of this height and their products fit the 99 KB of shared memory that every card has, and twice
/// that fits a multiprocessor of an H100.
constexpr int most_block_rows = 128;
constexpr int warps = block_size / panel_width;
/// Rows that lie this far apart in shared memory have a column's entries in different banks.
constexpr int skewed_width = panel_width + 1;

JETSPAN_HOST_DEVICE constexpr int round_up(int n, int step) { return (n + step - 1) / step * step; }
/// Dense rows start at whole sectors of the card's memory.
JETSPAN_HOST_DEVICE constexpr int stride_of(int width) { return round_up(width, 4); }
/// The entries in the first `rows` rows of an upper triangle.
JETSPAN_HOST_DEVICE constexpr Index trapezoid_size(Index rows, Index width) {
  return rows * width - rows * (rows - 1) / 2;
}

/// Row by row, each from its diagonal on. The first `closed` rows are factors. The others are needed only
/// until the parent has taken them.
struct Triangle {
  int width = 0, closed = 0;
  Index closed_rows = 0, open_rows = 0;
};

struct Front {
  Triangle triangle;
  Index values = 0, solution = 0;
  Index rows = 0, side = 0;  ///< The first of the rows that it absorbs, and its right-hand side.

  // Of a patch, whose own columns come before the shared ones.
  int own = 0;
  double own_ridge = 0, shared_ridge = 0;

  // Of a merge.
  int children[2] = {-1, -1};
  int overlap = 0;  ///< The columns that both children have.
  /// For each child in turn, its column for each of this front's, or -1. Then the columns that both have.
  Index sources = 0;
};

/// Up to `most_block_rows` of a front's rows. Once they are absorbed, they hold the reflectors V.
struct RowBlock {
  Triangle triangle;  ///< With `values`, a copy of the front's, which saves a dependent load.
  Index values = 0;
  Index rows = 0, side = 0;
  Index couplings = 0;  ///< For each panel, the T of its block reflector I - [I; V] T [I; V]'.
  int height = 0;
  int first = 0, width = 0;  ///< The rows are zero outside these columns. `first` starts a panel.
};

struct Fronts {
  const Front* fronts = nullptr;
  const RowBlock* blocks = nullptr;
  const int* sources = nullptr;
  double *rows = nullptr, *couplings = nullptr, *closed_rows = nullptr, *open_rows = nullptr;
  double* values = nullptr;    ///< One a column of each front: Q'b on the way up, unknowns on the way down.
  double* sides = nullptr;     ///< One an absorbed row: the right-hand side, and then what is left of it.
  double* solution = nullptr;  ///< One a closed column.

  /// Entry (row, column) is at `column - row` from here.
  JETSPAN_HOST_DEVICE double* diagonal(const Triangle& triangle, int row) const {
    const int closed = triangle.closed;
    return row < closed
               ? closed_rows + triangle.closed_rows + trapezoid_size(row, triangle.width)
               : open_rows + triangle.open_rows + trapezoid_size(row - closed, triangle.width - closed);
  }
  JETSPAN_HOST_DEVICE double* coupling(const RowBlock& block, int column) const {
    return couplings + block.couplings + Index{column - block.first} * panel_width;
  }
  JETSPAN_HOST_DEVICE const int* sources_of(const Front& merge, int child) const {
    return sources + merge.sources + Index{child} * merge.triangle.width;
  }

  /// A merge's rows are its triangle's, then those that it absorbs.
  struct Origin {
    int column;  ///< Where the row begins.
    int child;   ///< 0 or 1.
  };
  JETSPAN_HOST_DEVICE Origin origin(const Front& merge, int row) const {
    const int width = merge.triangle.width;
    if (row >= width) return {sources_of(merge, 2)[row - width], 1};
    return {row, sources_of(merge, 0)[row] >= 0 ? 0 : 1};
  }
};

/// The work of one block of threads. Each kernel says what the numbers mean.
struct Task {
  int item = 0;  ///< A front or a row block.
  int first = 0, last = 0;
  int column = 0;
};

/// The arguments of every kernel on fronts.
struct FrontTasks {
  Fronts all;
  List<Task> tasks;
};

/// One phase: copies `columns` of a block's columns, from `first` on, to shared memory. Zeros fill them up to
/// a whole panel, and to a multiple of four rows.
template <class Threads>
JETSPAN_HOST_DEVICE void stage_panel(const Threads& threads, const Fronts& all, const RowBlock& block,
                                     int first, int columns, double* to, int to_stride) {
  const int stride = stride_of(block.width);
  const double* from = all.rows + block.rows + first;
  threads.each(block_size, [&](int item) {
    const int column = item % panel_width;
    // All loads come before any store, so that they are in flight together.
    double entries[most_block_rows / warps];
    for (int k = 0; k < most_block_rows / warps; ++k) {
      const int row = item / panel_width + k * warps;
      entries[k] = row < block.height && column < columns ? from[row * stride + column] : 0;
    }
    for (int k = 0; k < most_block_rows / warps; ++k) {
      const int row = item / panel_width + k * warps;
      if (row < round_up(block.height, 4)) to[row * to_stride + column] = entries[k];
    }
  });
}

/// The sum of what each warp has left for a lane.
JETSPAN_HOST_DEVICE inline double sum_of_warps(const double* partials, int lane) {
  double sum = 0;
  for (int warp = 0; warp < warps; ++warp) sum += partials[warp * panel_width + lane];
  return sum;
}

}  // namespace jetspan::detail::gpu

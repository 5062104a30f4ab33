#pragma once

// The fronts of weak patches, as in linalg/front.h. A front with c closed and r open unknowns has two panels
// of (c + r) x c. With P S A11 = L U, for a scaling S and an order P of the rows,
//
//     left = [I; A21] inverse(U),        right = [I; A12'] (P S)' inverse(L'),
//
// and the Schur complement is A22 less the product of their lower parts. By Cholesky the two are one. The
// identity on top makes every step of a substitution a product with a vector.
//
// The kernels here gather the blocks. cuSOLVER and cuBLAS do the arithmetic, on batches of fronts that are
// padded to one shape: A11 with an identity, and the others with zeros.

#include "cuda/kernels/views.h"

namespace jetspan::detail::gpu {

/// Places are offsets into the arrays of `DenseFronts`, so that a plan holds wherever they lie.
struct DenseFront {
  /// A member's matrix, or the Schur complement of a front.
  struct Child {
    Index matrix = -1, row_step = 0, column_step = 0;
    Index sources = 0;  ///< Its unknown for each of the front's, or -1.
    Index passed = -1;  ///< The values that its front passes on, if it has one.
  };

  int closed = 0, open = 0;
  int pivots = 0, rest = 0;   ///< Those, padded.
  bool keeps_corner = false;  ///< Its triangles then lie among the factors, to correct a substitution.
  Index corner = 0, complement = 0, scales = 0, swaps = 0;
  Index left = 0, right = 0;
  Index unknowns = 0;  ///< Where a vector has each of the front's.
  Index values = 0;
  Child children[2];  // NOLINT: std::array is not callable on a device

  JETSPAN_HOST_DEVICE int height() const { return pivots + rest; }
  /// The unknown in a row or column of the padded front, or -1.
  JETSPAN_HOST_DEVICE int unknown_at(int place) const {
    if (place < pivots) return place < closed ? place : -1;
    return place - pivots < open ? closed + place - pivots : -1;
  }
};

struct DenseFronts {
  const DenseFront* fronts = nullptr;
  const int* indices = nullptr;
  double *factors = nullptr, *work = nullptr;
  bool symmetric = false;  ///< Then only the lower triangles of corners and complements are kept.

  JETSPAN_HOST_DEVICE Columns corner(const DenseFront& front) const {
    return {(front.keeps_corner ? factors : work) + front.corner, front.pivots};
  }

  /// A row or column of a front, as those of its children.
  struct Line {
    int in[2];  // NOLINT: as above
  };
  JETSPAN_HOST_DEVICE Line line(const DenseFront& front, int unknown) const {
    Line found{{-1, -1}};
    for (int k = 0; k < 2; ++k)
      if (unknown >= 0 && front.children[k].matrix >= 0)
        found.in[k] = indices[front.children[k].sources + unknown];
    return found;
  }
  JETSPAN_HOST_DEVICE double entry(const DenseFront& front, Line row, Line column) const {
    double sum = 0;
    for (int k = 0; k < 2; ++k) {
      const DenseFront::Child& child = front.children[k];
      if (row.in[k] >= 0 && column.in[k] >= 0)
        sum += work[child.matrix + row.in[k] * child.row_step + column.in[k] * child.column_step];
    }
    return sum;
  }
};

/// Consecutive fronts of one padded shape.
struct FrontBatch {
  DenseFronts all;
  int first = 0, count = 0;
  int pivots = 0, rest = 0;

  static constexpr int tile_rows = 64, tile_columns = 32, shares = block_size / tile_rows;
  JETSPAN_HOST_DEVICE int row_tiles() const { return static_cast<int>(divide_up(pivots + rest, tile_rows)); }
  Grid grid_of_tiles() const { return {Index{count} * row_tiles() * divide_up(pivots + rest, tile_columns)}; }
  struct Tile {
    int front, row, column;
  };
  JETSPAN_HOST_DEVICE Tile tile(Index block) const {
    const int rest_of_block = static_cast<int>(block) / row_tiles();
    return {first + rest_of_block % count, static_cast<int>(block) % row_tiles() * tile_rows,
            rest_of_block / count * tile_columns};
  }
};

/// The scaling S, as on the host: the diagonal sets the scale of each column, and a row's largest entry is 1.
struct ScalePivots {
  static constexpr const char* name = "ScalePivots";
  static constexpr int height = 16, shares = block_size / height;
  FrontBatch batch;

  Grid grid() const { return {batch.count * divide_up(batch.pivots, height), block_size}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const DenseFronts& all = batch.all;
    const DenseFront front = all.fronts[batch.first + threads.index % batch.count];
    const int top = static_cast<int>(threads.index / batch.count) * height;
    threads.each(block_size, [&](int item) {
      const int i = top + item % height;
      const DenseFronts::Line row = all.line(front, i < front.closed ? i : -1);
      double largest = 0;
      for (int j = item / height; j < front.closed; j += shares) {
        const DenseFronts::Line column = all.line(front, j);
        const double diagonal = ::fabs(all.entry(front, column, column));
        if (diagonal > 0) largest = ::fmax(largest, ::fabs(all.entry(front, row, column)) / ::sqrt(diagonal));
      }
      threads.shared[item] = largest;
    });
    threads.each(at_most(height, front.pivots - top), [&](int i) {
      double largest = 0;
      for (int share = 0; share < shares; ++share)
        largest = ::fmax(largest, threads.shared[share * height + i]);
      all.work[front.scales + top + i] = largest > 0 ? 1 / largest : 1;
    });
  }
};

/// Writes S A11, [I; A21] and A22.
struct GatherFronts {
  static constexpr const char* name = "GatherFronts";
  FrontBatch batch;

  Grid grid() const { return batch.grid_of_tiles(); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const DenseFronts& all = batch.all;
    const FrontBatch::Tile tile = batch.tile(threads.index);
    const int pivots = batch.pivots, height = pivots + batch.rest;
    if (all.symmetric && tile.column >= pivots && tile.row + FrontBatch::tile_rows <= tile.column) return;
    const DenseFront front = all.fronts[tile.front];
    threads.each(block_size, [&](int item) {
      const int i = tile.row + item % FrontBatch::tile_rows;
      if (i >= height) return;
      const DenseFronts::Line row = all.line(front, front.unknown_at(i));
      constexpr int count = FrontBatch::tile_columns / FrontBatch::shares;
      const int first = tile.column + item / FrontBatch::tile_rows * count;
      // All loads come before any store, so that they are in flight together.
      double entries[count];  // NOLINT: as above
      for (int k = 0; k < count; ++k) {
        const bool is_kept = !all.symmetric || i >= first + k;
        entries[k] = all.entry(front, row, all.line(front, is_kept ? front.unknown_at(first + k) : -1));
      }
      const double scale = i < pivots && !all.symmetric ? all.work[front.scales + i] : 1;
      for (int k = 0; k < count; ++k) {
        const Index j = first + k;
        if (j < pivots && i < pivots) {
          all.corner(front)(i, j) = i == j && i >= front.closed ? 1 : scale * entries[k];
          all.factors[front.left + j * height + i] = i == j ? 1 : 0;
        } else if (j < pivots) {
          all.factors[front.left + j * height + i] = entries[k];
        } else if (j < height && i >= pivots) {
          all.work[front.complement + (j - pivots) * batch.rest + i - pivots] = entries[k];
        }
      }
    });
  }
};

/// Writes [I; A12'] (P S)', from the swaps of LAPACK's LU, which count from 1.
struct GatherPivotRows {
  static constexpr const char* name = "GatherPivotRows";
  static constexpr int width = 8;
  FrontBatch batch;

  Grid grid() const { return {batch.count * divide_up(batch.pivots, width), width}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const DenseFronts& all = batch.all;
    const DenseFront front = all.fronts[batch.first + threads.index % batch.count];
    const int first = static_cast<int>(threads.index / batch.count) * width;
    const int columns = at_most(width, front.pivots - first);
    const int* const swaps = reinterpret_cast<const int*>(all.work) + front.swaps;
    threads.each(columns, [&](int k) {
      int origin = swaps[first + k] - 1;
      for (int i = first + k - 1; i >= 0; --i) origin = swaps[i] - 1 == origin ? i : origin;
      // The swaps of a matrix that is not finite are undefined.
      threads.shared[k] = origin < 0 ? 0 : at_most(front.pivots - 1, origin);
    });
    threads.each(front.height(), [&](int i) {
      const DenseFronts::Line column = all.line(front, i < front.pivots ? -1 : front.unknown_at(i));
      for (int k = 0; k < columns; ++k) {
        const int origin = static_cast<int>(threads.shared[k]);
        const double value =
            i == origin ? 1 : all.entry(front, all.line(front, front.unknown_at(origin)), column);
        all.factors[front.right + Index{first + k} * front.height() + i] =
            all.work[front.scales + origin] * value;
      }
    });
  }
};

}  // namespace jetspan::detail::gpu

#pragma once

// The matrices of linalg/block_sum.h. One launch makes the partial sums, and the next the members. A block of
// threads keeps one tile in shared memory, and adds the terms that reach it in their order. They are far too
// small and uneven for cuBLAS, and many fall on one place.

#include "cuda/kernels/small_product.h"

namespace jetspan::detail::gpu {

/// Operands are offsets into the scratch array, or -1 for an identity. `right` has `columns` in each row.
struct BlockTerm {
  Index left = -1, right = -1;
  int row_step = 0, column_step = 0;  ///< Of `left`.
  int row = 0, column = 0, rows = 0, columns = 0, depth = 0;
  double factor = 1;
};

struct BlockTile {
  static constexpr int most_rows = 64, most_columns = 48, stride = most_columns + 1;
  int row = 0, column = 0, rows = 0, columns = 0;
  int first_term = 0, end_term = 0;
  Index target = 0;  ///< Of a partial sum: where it lies in the scratch array.
  int target_columns = 0;
};

/// One sum, in one of the two launches.
struct BlockJob {
  const BlockTerm* terms = nullptr;
  List<BlockTile> tiles;
  const int* places = nullptr;  ///< In the member, of each row and column of the sum, or -1.
  List<Index> copies;           ///< Where the members that equal it lie, column by column.
  int width = 0;
  bool symmetric = false;
};

struct SumBlocks {
  static constexpr const char* name = "SumBlocks";
  List<BlockJob> jobs;
  int most_tiles;
  double* scratch;
  double* members;  ///< Null for the partial sums.

  Grid grid() const {
    return {Index{jobs.size} * most_tiles, Index{BlockTile::most_rows} * BlockTile::stride};
  }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const BlockJob& job = jobs[static_cast<int>(threads.index / most_tiles)];
    if (threads.index % most_tiles >= job.tiles.size) return;
    const BlockTile& tile = job.tiles[static_cast<int>(threads.index % most_tiles)];
    const SmallProduct::Operand sum{threads.shared, BlockTile::stride, 1};
    threads.each(tile.rows * BlockTile::stride, [&](int item) { threads.shared[item] = 0; });
    for (int k = tile.first_term; k < tile.end_term; ++k) add(threads, job.terms[k], tile);
    threads.each(tile.rows * tile.columns, [&](int item) {
      if (members == nullptr) {
        const int i = item / tile.columns, j = item % tile.columns;
        scratch[tile.target + Index{tile.row + i} * tile.target_columns + tile.column + j] = sum(i, j);
        return;
      }
      const int i = item % tile.rows, j = item / tile.rows;
      const int row = job.places[tile.row + i], column = job.places[tile.column + j];
      if (row < 0 || column < 0 || (job.symmetric && tile.row + i > tile.column + j)) return;
      for (int k = 0; k < job.copies.size; ++k) {
        const Columns member{members + job.copies[k], job.width};
        member(row, column) = sum(i, j);
        if (job.symmetric) member(column, row) = sum(i, j);
      }
    });
  }

  template <class Threads>
  JETSPAN_HOST_DEVICE void add(const Threads& threads, const BlockTerm& term, const BlockTile& tile) const {
    // The term's first row and column within the tile, and how many it has there.
    const int top = term.row < tile.row ? tile.row - term.row : 0,
              first = term.column < tile.column ? tile.column - term.column : 0,
              rows = at_most(term.rows, tile.row + tile.rows - term.row) - top,
              columns = at_most(term.columns, tile.column + tile.columns - term.column) - first;
    if (rows <= 0 || columns <= 0) return;
    const SmallProduct::Operand to{
        threads.shared + (term.row + top - tile.row) * BlockTile::stride + term.column + first - tile.column,
        BlockTile::stride, 1};
    if (term.left < 0) {
      threads.each(rows, [&](int i) {
        if (const int j = top + i - first; j >= 0 && j < columns) to(i, j) += term.factor;
      });
      return;
    }
    const SmallProduct::Operand left{scratch + term.left + Index{top} * term.row_step, term.row_step,
                                     term.column_step};
    if (term.right < 0) {
      threads.each(rows * columns, [&](int item) {
        to(item / columns, item % columns) += term.factor * left(item / columns, first + item % columns);
      });
      return;
    }
    const SmallProduct product{
        rows, columns, term.depth, left, {scratch + term.right + first, term.columns, 1}, to, true};
    threads.each(product.items(), product);
  }
};

}  // namespace jetspan::detail::gpu

#pragma once

// Kernels on matrices. Every sum is taken in an order that depends only on the sizes.

#include "cuda/kernels/views.h"

namespace jetspan::detail::gpu {

/// One phase, of `use(i)` for this block's share of [0, count), in a grid of `grid_of_entries(count)`.
template <class Threads, class Use>
JETSPAN_HOST_DEVICE void each_entry(const Threads& threads, Index count, const Use& use) {
  const Index first = threads.index * block_size;
  threads.each(at_most(block_size, count - first), [&](int item) { use(first + item); });
}
inline Grid grid_of_entries(Index count) { return {divide_up(count, block_size)}; }

/// Zeros, and `diagonal` where the column is the row plus `shift`.
struct Fill {
  static constexpr const char* name = "Fill";
  Columns target;
  Index rows, columns = 1;
  double diagonal = 0;
  Index shift = 0;

  Grid grid() const { return grid_of_entries(rows * columns); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    each_entry(threads, rows * columns, [&](Index entry) {
      const Index row = entry % rows, column = entry / rows;
      target(row, column) = column == row + shift ? diagonal : 0;
    });
  }
};

/// The upper triangle of `source`, with zeros below it and `shift` added to the diagonal. Without
/// transposition `target` may be `source`.
struct CopyTriangle {
  static constexpr const char* name = "CopyTriangle";
  Columns source, target;
  Index size;
  bool transpose = false;
  double shift = 0;

  Grid grid() const { return grid_of_entries(size * size); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    each_entry(threads, size * size, [&](Index entry) {
      const Index row = entry % size, column = entry / size;
      const double value = row > column ? 0 : source(row, column) + (row == column ? shift : 0);
      (transpose ? target(column, row) : target(row, column)) = value;
    });
  }
};

/// `source` is `rows` x `columns`. With `upper`, its entries below the diagonal are read as zeros.
struct Transpose {
  static constexpr const char* name = "Transpose";
  static constexpr int side = 32, skewed = side + 1;
  Columns source, target;
  Index rows, columns;
  bool upper = false;

  Grid grid() const { return {divide_up(rows, side) * divide_up(columns, side), Index{side} * skewed}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Index tiles = divide_up(rows, side), top = threads.index % tiles * side,
                first = threads.index / tiles * side;
    threads.each(side * side, [&](int item) {
      const Index i = top + item % side, j = first + item / side;
      if (i < rows && j < columns)
        threads.shared[item / side * skewed + item % side] = upper && i > j ? 0 : source(i, j);
    });
    threads.each(side * side, [&](int item) {
      const Index i = top + item / side, j = first + item % side;
      if (i < rows && j < columns) target(j, i) = threads.shared[item % side * skewed + item / side];
    });
  }
};

/// Sums each column over groups of `span` consecutive terms. `source` holds the terms [first, first + count),
/// and row 0 of `target` is the group of the first of them. A group that began earlier is added to.
struct SumGroups {
  static constexpr const char* name = "SumGroups";
  const double* source;
  Index term_stride, column_stride;
  Index first, count, span, columns;
  Columns target;
  bool add = false;  ///< To every group.

  JETSPAN_HOST_DEVICE Index groups() const { return (first + count - 1) / span - first / span + 1; }
  /// How many threads share one sum.
  JETSPAN_HOST_DEVICE int parts() const { return span <= 16 ? 1 : span <= 1024 ? 16 : block_size; }

  Grid grid() const { return {divide_up(groups() * columns, block_size / parts()), block_size}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const int shares = parts(), per_block = block_size / shares;
    const Index rows = groups(), first_entry = threads.index * per_block;
    const int entries = at_most(per_block, rows * columns - first_entry);
    const auto start_of = [&](Index row) { return row * span - first % span; };
    threads.each(entries * shares, [&](int item) {
      const Index entry = first_entry + item % entries, start = start_of(entry % rows);
      const Index end = start + span < count ? start + span : count;
      const double* terms = source + entry / rows * column_stride;
      double sum = 0;
      for (Index i = (start > 0 ? start : 0) + item / entries; i < end; i += shares)
        sum += terms[i * term_stride];
      threads.shared[item] = sum;
    });
    threads.each(entries, [&](int item) {
      const Index row = (first_entry + item) % rows, column = (first_entry + item) / rows;
      double sum = add || start_of(row) < 0 ? target(row, column) : 0;
      for (int share = 0; share < shares; ++share) sum += threads.shared[share * entries + item];
      target(row, column) = sum;
    });
  }
};

/// Scales each row of [A | b] so that its part in A has the norm `row_norm`, unless either is 0.
struct ScaleRows {
  static constexpr const char* name = "ScaleRows";
  static constexpr int height = 32, shares = block_size / height;
  Columns system;
  Index rows, unknowns;
  double row_norm;
  double* scales;
  double* squares;  ///< The squared norm of each scaled row of A; NaN if its b is not finite.

  Grid grid() const { return {divide_up(rows, height), block_size}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Index first = threads.index * height;
    const int count = at_most(height, rows - first);
    const Columns part = system.from(first);
    threads.each(count * shares, [&](int item) {
      double sum = 0;
      for (Index j = item / count; j < unknowns; j += shares)
        sum += part(item % count, j) * part(item % count, j);
      threads.shared[item] = sum;
    });
    threads.each(count, [&](int row) {
      double sum = 0;
      for (int share = 0; share < shares; ++share) sum += threads.shared[share * count + row];
      const double scale = row_norm > 0 && sum > 0 ? row_norm / ::sqrt(sum) : 1;
      threads.shared[row] = scales[first + row] = scale;
      squares[first + row] = sum * scale * scale + 0 * (scale * part(row, unknowns));
    });
    threads.each(count * shares, [&](int item) {
      const double scale = threads.shared[item % count];
      // All loads of a run come before its stores, so that they are in flight together.
      constexpr int run = 8;
      for (Index start = item / count; start <= unknowns; start += Index{run} * shares) {
        double entries[run];  // NOLINT: std::array is not callable on a device
        for (Index k = 0, j = start; k < run; ++k, j += shares)
          entries[k] = j <= unknowns ? part(item % count, j) : 0;
        for (Index k = 0, j = start; k < run; ++k, j += shares)
          if (j <= unknowns) part(item % count, j) = scale * entries[k];
      }
    });
  }
};

}  // namespace jetspan::detail::gpu

#pragma once

// One right-hand side through factorised fronts: Q' on the way up the tree, substitution on the way down.

#include "cuda/kernels/fronts.h"

namespace jetspan::detail::gpu {

/// Does for a front's right-hand side what `StartFronts` does for its rows [first, last).
struct StartSides : FrontTasks {
  static constexpr const char* name = "StartSides";

  Grid grid() const { return {tasks.size}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Task task = tasks.items[threads.index];
    const Front& front = all.fronts[task.item];
    threads.each(task.last - task.first, [&](int item) {
      const int row = task.first + item, width = front.triangle.width;
      double value = 0;
      if (front.children[0] >= 0) {
        const Fronts::Origin origin = all.origin(front, row);
        value = all.values[all.fronts[front.children[origin.child]].values +
                           all.sources_of(front, origin.child)[origin.column]];
      }
      (row < width ? all.values[front.values + row] : all.sides[front.side + row - width]) = value;
    });
  }
};

/// Applies a row block's reflectors for the columns [first, last) to the right-hand side.
struct ReflectSides : FrontTasks {
  static constexpr const char* name = "ReflectSides";

  Grid grid() const {
    return {tasks.size, most_block_rows * (skewed_width + 1) + panel_square + block_size + 2 * panel_width};
  }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Task task = tasks.items[threads.index];
    const RowBlock block = all.blocks[task.item];
    double *const v = threads.shared, *const side = v + Index{most_block_rows} * skewed_width;
    double *const t = side + most_block_rows, *const partials = t + panel_square;
    double *const gathered = partials + block_size, *const w = gathered + panel_width;

    threads.each(block.height, [&](int row) { side[row] = all.sides[block.side + row]; });
    for (int first = task.first; first < task.last; first += panel_width) {
      const int count = at_most(panel_width, task.last - first);
      double* const top = all.values + block.values + first;
      stage_panel(threads, all, block, first, count, v, skewed_width);
      threads.each(block_size, [&](int item) {
        double from_t[panel_square / block_size];
        for (int k = 0; k < panel_square / block_size; ++k)
          from_t[k] = all.coupling(block, first)[item + k * block_size];
        double sum = item < count ? top[item] : 0;
        for (int row = item / panel_width; row < block.height; row += warps)
          sum += v[row * skewed_width + item % panel_width] * side[row];
        partials[item] = sum;
        for (int k = 0; k < panel_square / block_size; ++k) t[item + k * block_size] = from_t[k];
      });
      threads.each(count, [&](int k) { gathered[k] = sum_of_warps(partials, k); });
      threads.each(count, [&](int k) {
        double sum = 0;
        for (int m = 0; m <= k; ++m) sum += t[m * panel_width + k] * gathered[m];
        w[k] = sum;
        top[k] -= sum;
      });
      threads.each(block.height, [&](int row) {
        double sum = 0;
        for (int k = 0; k < count; ++k) sum += v[row * skewed_width + k] * w[k];
        side[row] -= sum;
      });
    }
    threads.each(block.height, [&](int row) { all.sides[block.side + row] = side[row]; });
  }
};

/// Two phases: takes the known columns [first, last) from the right-hand side of up to a panel of rows.
/// `partials` has `skewed_width` places for each row.
template <class Threads>
JETSPAN_HOST_DEVICE void subtract_columns(const Threads& threads, const Fronts& all, const Front& front,
                                          int first_row, int rows, int first, int last, double* partials) {
  double* const values = all.values + front.values;
  threads.each(rows * panel_width, [&](int item) {
    const int row = first_row + item / panel_width, lane = item % panel_width;
    const double* const entries = all.diagonal(front.triangle, row);
    double sum = 0;
    for (int j = first + lane; j < last; j += panel_width) sum += entries[j - row] * values[j];
    partials[item / panel_width * skewed_width + lane] = sum;
  });
  threads.each(rows, [&](int row) {
    double sum = 0;
    for (int lane = 0; lane < panel_width; ++lane) sum += partials[row * skewed_width + lane];
    values[first_row + row] -= sum;
  });
}

/// Takes a front's columns from `column` on, which are known, from its rows [first, last): at most a panel.
struct SubtractKnown : FrontTasks {
  static constexpr const char* name = "SubtractKnown";

  Grid grid() const { return {tasks.size, Index{panel_width} * skewed_width}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Task task = tasks.items[threads.index];
    const Front& front = all.fronts[task.item];
    subtract_columns(threads, all, front, task.first, task.last - task.first, task.column,
                     front.triangle.width, threads.shared);
  }
};

/// Solves the diagonal block [first, last) of a front's triangle. An unknown with a zero pivot becomes zero.
struct Substitute : FrontTasks {
  static constexpr const char* name = "Substitute";

  Grid grid() const { return {tasks.size, Index{panel_width} * (skewed_width + 1)}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Task task = tasks.items[threads.index];
    const Front& front = all.fronts[task.item];
    double *const square = threads.shared, *const rest = square + Index{panel_width} * skewed_width;
    const auto unknown = [&](int k) {
      const double pivot = square[k * skewed_width + k];
      return pivot == 0 ? 0 : rest[k] / pivot;
    };
    for (int last = task.last; last > task.first; last -= panel_width) {
      const int count = at_most(panel_width, last - task.first), first = last - count;
      double* const values = all.values + front.values + first;
      if (last < task.last) subtract_columns(threads, all, front, first, count, last, task.last, square);
      threads.each(count * panel_width, [&](int item) {
        const int row = item / panel_width, c = item % panel_width;
        if (row <= c && c < count)
          square[row * skewed_width + c] = all.diagonal(front.triangle, first + row)[c - row];
        if (row == 0 && c < count) rest[c] = values[c];
      });
      for (int k = count - 1; k > 0; --k)
        threads.each(k, [&](int row) { rest[row] -= square[row * skewed_width + k] * unknown(k); });
      threads.each(count, [&](int k) { all.solution[front.solution + first + k] = values[k] = unknown(k); });
    }
  }
};

/// Gives the children of a merge its unknowns [first, last).
struct PassDown : FrontTasks {
  static constexpr const char* name = "PassDown";

  Grid grid() const { return {tasks.size}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Task task = tasks.items[threads.index];
    const Front& merge = all.fronts[task.item];
    threads.each(task.last - task.first, [&](int item) {
      for (int child = 0; child < 2; ++child) {
        const int column = task.first + item, source = all.sources_of(merge, child)[column];
        if (source >= 0)
          all.values[all.fronts[merge.children[child]].values + source] = all.values[merge.values + column];
      }
    });
  }
};

}  // namespace jetspan::detail::gpu

#pragma once

// Householder QR of triangles stacked on dense rows, for many fronts of unequal sizes at once. One panel of
// one row block touches only that block and the panel's own rows of the triangle. Every sum is within one
// block of threads, in an order that depends only on the sizes.

#include "cuda/kernels/fronts.h"

namespace jetspan::detail::gpu {

/// Writes the rows [first, last) of a front: a patch's ridges, or what a merge takes from its children.
struct StartFronts : FrontTasks {
  static constexpr const char* name = "StartFronts";

  Grid grid() const { return {tasks.size}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Task task = tasks.items[threads.index];
    const Front& front = all.fronts[task.item];
    threads.each((task.last - task.first) * panel_width, [&](int item) {
      const int row = task.first + item / panel_width, lane = item % panel_width;
      if (front.children[0] < 0) {
        write_ridge(front, row, lane);
      } else {
        take_row(front, row, lane);
      }
    });
  }

 private:
  JETSPAN_HOST_DEVICE void write_ridge(const Front& patch, int row, int lane) const {
    double* const to = all.diagonal(patch.triangle, row);
    const double ridge = row < patch.own ? patch.own_ridge : patch.shared_ridge;
    const int count = patch.triangle.width - row;
    for (int j = lane; j < count; j += panel_width) to[j] = j == 0 ? ridge : 0;
  }

  JETSPAN_HOST_DEVICE void take_row(const Front& merge, int row, int lane) const {
    const int width = merge.triangle.width, start = row < width ? row : 0;
    double* const to = row < width ? all.diagonal(merge.triangle, row)
                                   : all.rows + merge.rows + Index{row - width} * stride_of(width);
    const Fronts::Origin origin = all.origin(merge, row);
    const int* const sources = all.sources_of(merge, origin.child);
    const int source_row = sources[origin.column];
    const double* const from = all.diagonal(all.fronts[merge.children[origin.child]].triangle, source_row);
    for (int j = start + lane; j < width; j += panel_width)
      to[j - start] = sources[j] >= source_row ? from[sources[j] - source_row] : 0;
  }
};

/// Clears the panel at `column` of a row block into the triangle, and leaves V in its place, and T.
struct FactorPanels : FrontTasks {
  static constexpr const char* name = "FactorPanels";

  Grid grid() const { return {tasks.size, Shared::size}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Task task = tasks.items[threads.index];
    const RowBlock block = all.blocks[task.item];
    const int count = at_most(panel_width, block.width - task.column), height = round_up(block.height, 4);
    const Shared s{threads.shared};

    stage_panel(threads, all, block, task.column, count, s.panel(), panel_width);
    threads.each(block_size, [&](int item) {
      const int warp = item / panel_width, c = item % panel_width;
      double corner[panel_width / warps];
      for (int k = 0; k < panel_width / warps; ++k) {
        const int row = warp + k * warps;
        corner[k] = row <= c && c < count ? all.diagonal(block.triangle, task.column + row)[c - row] : 0;
      }
      double sum = 0;
      for (int row = warp; row < height; row += warps) {
        const double first = s.panel()[row * panel_width];
        sum += first * s.panel()[row * panel_width + c];
        if (c == 0) s.pivot(0)[row] = first;
      }
      s.partials()[item] = sum;
      for (int k = 0; k < panel_width / warps; ++k) s.corner()[item + k * block_size] = corner[k];
    });

    for (int j = 0; j < count; ++j) {
      // A second warp extends T while the first waits for its square root.
      threads.each(2 * panel_width, [&](int item) {
        if (item < panel_width) {
          make_reflector(s, j, item, item < count, all.diagonal(block.triangle, task.column + j));
        } else if (j > 0) {
          extend_coupling(s, j - 1, item - panel_width);
        }
      });
      if (j + 1 < count) threads.each(block_size, [&](int item) { reflect(s, j, height, item); });
    }
    threads.each(panel_width, [&](int row) { extend_coupling(s, count - 1, row); });

    threads.each(block_size, [&](int item) {
      const int warp = item / panel_width, c = item % panel_width, stride = stride_of(block.width);
      double* const v = all.rows + block.rows + task.column;
      for (int row = warp; row < block.height && c < count; row += warps)
        v[row * stride + c] = c + 1 < count ? s.panel()[row * panel_width + c] : s.scale() * s.pivot(c)[row];
      double* const t = all.coupling(block, task.column);
      for (int row = warp; row < panel_width; row += warps)
        t[row * panel_width + c] = c < count ? s.coupling()[row * skewed_width + c] : 0;
    });
  }

 private:
  struct Shared {
    static constexpr int size =
        (most_block_rows + panel_width + skewed_width + warps + 4) * panel_width + 2 * most_block_rows + 1;
    double* start;

    JETSPAN_HOST_DEVICE double* panel() const { return start; }
    /// The triangle's diagonal block, as it was on entry.
    JETSPAN_HOST_DEVICE double* corner() const { return panel() + Index{most_block_rows} * panel_width; }
    JETSPAN_HOST_DEVICE double* coupling() const { return corner() + panel_square; }
    /// Each warp's share of the products of the pivot column with every column.
    JETSPAN_HOST_DEVICE double* partials() const { return coupling() + Index{panel_width} * skewed_width; }
    /// The multiple of the pivot column that each column loses.
    JETSPAN_HOST_DEVICE double* takes() const { return partials() + block_size; }
    JETSPAN_HOST_DEVICE double* taus() const { return takes() + panel_width; }
    /// The products of reflector j with those before it. Like `pivot`, it alternates between two places, so
    /// that one phase can read the last and write the next.
    JETSPAN_HOST_DEVICE double* products(int j) const { return taus() + Index{1 + j % 2} * panel_width; }
    /// Column j, after the reflections before it.
    JETSPAN_HOST_DEVICE double* pivot(int j) const {
      return products(1) + panel_width + Index{j % 2} * most_block_rows;
    }
    /// The reflector is this multiple of the pivot column.
    JETSPAN_HOST_DEVICE double& scale() const { return pivot(1)[most_block_rows]; }
  };

  /// Column c's part in reflector j. `row` is that row of the triangle, from its diagonal on.
  JETSPAN_HOST_DEVICE static void make_reflector(Shared s, int j, int c, bool exists, double* row) {
    const double squares = sum_of_warps(s.partials(), j), product = sum_of_warps(s.partials(), c);
    const double alpha = s.corner()[j * panel_width + j], entry = s.corner()[j * panel_width + c];
    double beta = alpha, tau = 0, scale = 0;
    if (!(squares < 1e-290)) {  // Otherwise there is nothing to clear, and the root would lose its digits.
      beta = -::copysign(::sqrt(alpha * alpha + squares), alpha);
      tau = (beta - alpha) / beta;
      scale = 1 / (alpha - beta);
    }
    const double w = c > j ? tau * (entry + scale * product) : 0;
    s.takes()[c] = scale * w;
    s.products(j)[c] = scale * product;
    if (c >= j && exists) row[c - j] = c == j ? beta : entry - w;
    if (c == j) s.taus()[j] = tau, s.scale() = scale;
  }

  /// Entry (i, j) of T.
  JETSPAN_HOST_DEVICE static void extend_coupling(Shared s, int j, int i) {
    double* const row = s.coupling() + Index{i} * skewed_width;
    double sum = 0;
    for (int k = i; k < j; ++k) sum += row[k] * s.products(j)[k];
    row[j] = i == j ? s.taus()[j] : -s.taus()[j] * sum;
  }

  /// Applies reflector j, and takes the products for the next in the same pass. Every thread works out the
  /// next pivot column for itself, so that column's place in the panel must stay as it is.
  JETSPAN_HOST_DEVICE static void reflect(Shared s, int j, int height, int item) {
    const int c = item % panel_width, to_stride = c == j + 1 ? 1 : panel_width;
    double* const to = c == j + 1 ? s.pivot(j + 1) : s.panel() + c;
    const double take = s.takes()[c], next_take = s.takes()[j + 1], scale = s.scale();
    double sum = 0;
    for (int first = item / panel_width * 4; first < height; first += 4 * warps) {
      double entries[4];
      for (int k = 0; k < 4; ++k) {
        const double* const row = s.panel() + Index{first + k} * panel_width;
        const double pivot = s.pivot(j)[first + k];
        entries[k] = c == j ? scale * pivot : row[c] - pivot * take;
        sum += (row[j + 1] - pivot * next_take) * entries[k];
      }
      for (int k = 0; k < 4; ++k) to[(first + k) * to_stride] = entries[k];
    }
    s.partials()[item] = sum;
  }
};

/// Applies the panel at `column` of a row block to the columns [first, last), a strip at a time:
///
///     W = T' (R + V' B);   R -= W;   B -= V W.
///
/// In both large products a thread keeps four rows by four columns in registers.
struct UpdateStrips : FrontTasks {
  static constexpr const char* name = "UpdateStrips";
  static constexpr int tile = 4, tiles_across = panel_width / tile;
  static constexpr int tiles = tiles_across * tiles_across, shares = block_size / tiles;
  static_assert(shares == 4, "the shares of V'B make room for four squares");

  Grid grid() const {
    return {tasks.size, most_block_rows * (skewed_width + panel_width) + shares * panel_square};
  }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Task task = tasks.items[threads.index];
    const RowBlock block = all.blocks[task.item];
    const int height = round_up(block.height, tile), stride = stride_of(block.width);
    double* const v = threads.shared;
    double* const b = v + Index{most_block_rows} * skewed_width;
    double* const partials = b + Index{most_block_rows} * panel_width;
    // A thread that has summed an entry of the four shares reuses its four places.
    double *const gathered = partials, *const t = gathered + panel_square, *const r = t + panel_square;
    double* const w = r + panel_square;

    stage_panel(threads, all, block, task.column, panel_width, v, skewed_width);
    for (int first = task.first; first < task.last; first += panel_width) {
      const int count = at_most(panel_width, task.last - first);
      const auto of_triangle = [&](int k, int c) -> double& {
        return all.diagonal(block.triangle, task.column + k)[first + c - task.column - k];
      };
      stage_panel(threads, all, block, first, count, b, panel_width);

      threads.each(block_size, [&](int item) {
        const int share = item / tiles, k = item % tiles / tiles_across * tile, c = item % tiles_across;
        const int depth = height / shares, row = share * depth;
        double sums[tile][tile] = {};
        add_product(sums, v + row * skewed_width + k, 1, skewed_width, b + row * panel_width + c, depth);
        for (int i = 0; i < tile; ++i)
          for (int j = 0; j < tile; ++j)
            partials[share * panel_square + (k + i) * panel_width + c + j * tiles_across] = sums[i][j];
      });

      threads.each(block_size, [&](int item) {
        const int k = item / panel_width * tile, c = item % panel_width;
        double from_r[tile], from_t[tile];
        for (int i = 0; i < tile; ++i) {
          from_r[i] = c < count ? of_triangle(k + i, c) : 0;
          from_t[i] = all.coupling(block, task.column)[(k + i) * panel_width + c];
        }
        for (int i = 0; i < tile; ++i) {
          const int entry = (k + i) * panel_width + c;
          double sum = 0;
          for (int share = 0; share < shares; ++share) sum += partials[share * panel_square + entry];
          gathered[entry] = sum + from_r[i];
          r[entry] = from_r[i];
          t[entry] = from_t[i];
        }
      });

      threads.each(block_size, [&](int item) {
        const int k = item / panel_width * tile, c = item % panel_width;
        double sums[tile] = {};
        for (int m = 0; m < k + tile; ++m)
          for (int i = 0; i < tile; ++i)
            sums[i] += t[m * panel_width + k + i] * gathered[m * panel_width + c];
        for (int i = 0; i < tile; ++i) {
          w[(k + i) * panel_width + c] = sums[i];
          if (c < count) of_triangle(k + i, c) = r[(k + i) * panel_width + c] - sums[i];
        }
      });

      threads.each(height / tile * tiles_across, [&](int item) {
        const int row = item / tiles_across * tile, c = item % tiles_across;
        double sums[tile][tile] = {};
        add_product(sums, v + Index{row} * skewed_width, skewed_width, 1, w + c, panel_width);
        double* const to = all.rows + block.rows + first;
        for (int i = 0; i < tile; ++i) {
          for (int j = 0; j < tile; ++j) {
            const int column = c + j * tiles_across;
            if (row + i < block.height && column < count)
              to[(row + i) * stride + column] = b[(row + i) * panel_width + column] - sums[i][j];
          }
        }
      });
    }
  }

 private:
  /// A tile's columns lie `tiles_across` apart, so that neighbouring threads read neighbouring entries.
  JETSPAN_HOST_DEVICE static void add_product(double (&sums)[tile][tile], const double* left, int row_step,
                                              int depth_step, const double* right, int depth) {
    for (int m = 0; m < depth; ++m)
      for (int i = 0; i < tile; ++i)
        for (int j = 0; j < tile; ++j)
          sums[i][j] += left[i * row_step + m * depth_step] * right[m * panel_width + j * tiles_across];
  }
};

}  // namespace jetspan::detail::gpu

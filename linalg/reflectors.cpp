// The rows are copied into narrow strips of columns. Each strip in turn takes the block reflectors
// I - [I; V] T [I; V]' of all strips before it while it sits in cache, and is then factorised itself.

#include "linalg/reflectors.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/parallel.h"
#include "linalg/product.h"
#include "linalg/simd.h"

namespace jetspan::detail {
namespace {

constexpr Index packs = pack_size == 4 ? 3 : 2;
constexpr Index width = packs * pack_size;
constexpr Index most_block_rows = 224;

Index round_up(Index n, Index step) { return (n + step - 1) / step * step; }
Index strip_count(Index columns) { return (columns + width - 1) / width; }
/// Doubles in a strip of `rows` rows, padded to whole tiles, and its T.
Index strip_size(Index rows) { return (round_up(rows, tile_rows) + width) * width; }

double* aligned(double* storage) {
  void* start = storage;
  std::size_t space = 64;
  return static_cast<double*>(std::align(alignof(Pack), 8, start, space));
}

using Tile = Pack[tile_rows][packs];

/// sums += or -= a b, where a(i, k) = a[i * RowStep + k * DepthStep] and b is a strip.
template <Index RowStep, Index DepthStep, bool Subtract>
[[gnu::always_inline]] inline void add_products(const double* a, const double* b, Index depth, Tile& sums) {
#pragma GCC unroll 4
  for (Index k = 0; k < depth; ++k, a += DepthStep, b += width) {
    Pack row[packs];
#pragma GCC unroll 3
    for (Index p = 0; p < packs; ++p) row[p] = load_to_register(b + p * pack_size);
#pragma GCC unroll 8
    for (Index i = 0; i < tile_rows; ++i) {
      const Pack factor = broadcast(a[i * RowStep]);
#pragma GCC unroll 3
      for (Index p = 0; p < packs; ++p)
        sums[i][p] = Subtract ? sums[i][p] - factor * row[p] : sums[i][p] + factor * row[p];
    }
  }
}

[[gnu::always_inline]] inline void store_tile(const Tile& sums, double* to) {
#pragma GCC unroll 16
  for (Index e = 0; e < tile_rows * packs; ++e) store(to + e * pack_size, sums[e / packs][e % packs]);
}

/// How many columns of a block fall in each pack of a strip.
Index in_pack(Index columns, Index pack) {
  return std::clamp<Index>(columns - pack * pack_size, 0, pack_size);
}

/// W = T' (R + V' B);  R -= W;  B -= V W.
void reflect_strip(const double* v, Index rows, MatrixView r, double* b) {
  const double* t = v + rows * width;
  alignas(Pack) double gathered[width * width];
  alignas(Pack) double w[width * width];
  for (Index i = 0; i < r.rows; ++i)  // Its rows lie far apart, and are not needed until after the products.
    for (Index j = 0; j < width + 7; j += 8) __builtin_prefetch(r.row(i) + j, 1);
  for (Index i = 0; i < width; i += tile_rows) {
    Tile sums = {};
    add_products<1, width, false>(v + i, b, rows, sums);
    store_tile(sums, gathered + i * width);
  }
  for (Index i = 0; i < r.rows; ++i)
    for (Index p = 0; p < packs; ++p) {
      double* to = gathered + i * width + p * pack_size;
      store(to, load(to) + load_some(r.row(i) + p * pack_size, in_pack(r.cols, p)));
    }
  for (Index i = 0; i < width; i += tile_rows) {
    Tile sums = {};
    add_products<1, width, false>(t + i, gathered, i + tile_rows, sums);
    store_tile(sums, w + i * width);
  }
  for (Index i = 0; i < r.rows; ++i)
    for (Index p = 0; p < packs; ++p) {
      double* to = r.row(i) + p * pack_size;
      const Index count = in_pack(r.cols, p);
      store_some(to, load_some(to, count) - load(w + i * width + p * pack_size), count);
    }
  for (Index i = 0; i < rows; i += tile_rows) {
    Tile sums;
#pragma GCC unroll 16
    for (Index e = 0; e < tile_rows * packs; ++e)
      sums[e / packs][e % packs] = load(b + i * width + e * pack_size);
    add_products<width, 1, true>(v + i * width, w, width, sums);
    store_tile(sums, b + i * width);
  }
}

/// Takes column `j` times `take` from a strip, and gives the products of column `next` with every column.
void sweep(double* b, Index rows, Index j, const double* take, Index next, double* products) {
  constexpr Index ways = tile_rows / 2;
  Pack sums[ways][packs] = {}, taken[packs];
  for (Index p = 0; p < packs; ++p) taken[p] = load(take + p * pack_size);
  const Pack taken_next = broadcast(take[next]);
  for (Index i = 0; i < rows; i += ways)
#pragma GCC unroll 4
    for (Index k = 0; k < ways; ++k) {
      double* row = b + (i + k) * width;
      const Pack entry = broadcast(row[j]), factor = broadcast(row[next]) - entry * taken_next;
#pragma GCC unroll 3
      for (Index p = 0; p < packs; ++p) {
        const Pack updated = load(row + p * pack_size) - entry * taken[p];
        store(row + p * pack_size, updated);
        sums[k][p] += factor * updated;
      }
    }
  for (Index p = 0; p < packs; ++p) {
    for (Index k = 1; k < ways; ++k) sums[0][p] += sums[k][p];
    store(products + p * pack_size, sums[0][p]);
  }
}

/// Clears the first `r.rows` columns of a strip into the diagonal block `r`, and leaves V and T in their
/// place.
void factorise_strip(double* b, Index rows, MatrixView r) {
  alignas(Pack) double products[width], take[width] = {};
  alignas(Pack) double scales[width];               // v = scale * column, which is done last for all at once.
  alignas(Pack) double columns[width][width] = {};  // Of T.
  std::fill_n(scales, width, 1.0);
  for (Index j = 0; j < r.rows; ++j) {
    sweep(b, rows, std::max<Index>(j - 1, 0), take, j, products);
    std::fill_n(take, width, 0.0);
    if (products[j] < 1e-290) continue;  // Nothing to clear, and the square root would lose its digits.
    const double alpha = r(j, j);
    const double beta = -std::copysign(std::sqrt(alpha * alpha + products[j]), alpha);
    const double tau = (beta - alpha) / beta, scale = 1 / (alpha - beta);
    r(j, j) = beta;
    scales[j] = scale;
    double* row = r.row(j);
    for (Index c = j + 1; c < r.cols; ++c) {
      const double w = tau * (row[c] + scale * products[c]);
      row[c] -= w;
      take[c] = scale * w;
    }

    Pack column[packs] = {};
    for (Index k = 0; k < j; ++k)
      for (Index p = 0; p < packs; ++p)
        column[p] += scales[k] * products[k] * load(columns[k] + p * pack_size);
    for (Index p = 0; p < packs; ++p) store(columns[j] + p * pack_size, -tau * scale * column[p]);
    columns[j][j] = tau;
  }

  double* t = b + rows * width;
  for (double* row = b; row < t; row += width) {
    const double entry = row[r.rows - 1];
#pragma GCC unroll 3
    for (Index c = 0; c < width; c += pack_size)
      store(row + c, (load(row + c) - entry * load(take + c)) * load(scales + c));
  }
  for (Index i = 0; i < width; ++i)
    for (Index j = 0; j < width; ++j) t[i * width + j] = columns[j][i];
}

/// How many whole strips of leading columns, up to `pivots`, hold only zeros.
Index zero_strips(ConstMatrixView rows, Index pivots) {
  Index zeros = pivots;
  for (Index i = 0; i < rows.rows && zeros >= width; ++i)
    zeros = std::find_if(rows.row(i), rows.row(i) + zeros, [](double x) { return x != 0; }) - rows.row(i);
  return zeros / width;
}

}  // namespace

Reflectors::Reflectors(MatrixView triangle, MatrixView rows, int threads, const std::function<void()>& poll)
    : pivots_(triangle.rows) {
  if (pivots_ == 0 || rows.rows == 0) return;
  const Index block_count = (rows.rows + most_block_rows - 1) / most_block_rows;
  const Index height = round_up((rows.rows + block_count - 1) / block_count, tile_rows);
  for (Index first = 0; first < rows.rows; first += height) {
    if (poll && first > 0) poll();
    RowBlock& block = blocks_.emplace_back();
    block.first = first;
    block.count = std::min(height, rows.rows - first);
    absorb(block, triangle, rows.block(first, 0, block.count, rows.cols), threads);
  }
}

void Reflectors::absorb(RowBlock& block, MatrixView triangle, MatrixView rows, int threads) {
  block.skipped = zero_strips(rows, pivots_);
  const Index height = round_up(rows.rows, tile_rows);
  const Index size = strip_size(rows.rows);
  const Index panels = strip_count(pivots_);
  block.storage = std::make_unique_for_overwrite<double[]>((panels - block.skipped) * size + 8);
  const auto panel = [&](Index p) { return aligned(block.storage.get()) + (p - block.skipped) * size; };
  const auto of_triangle = [&](Index p, Index s) {
    return triangle.block(p * width, s * width, std::min(width, pivots_ - p * width),
                          std::min(width, rows.cols - s * width));
  };

  std::atomic<Index> finished = block.skipped;  // Panels before this one are factorised.
  std::atomic<Index> next = block.skipped;
  const auto work = [&] {
    alignas(Pack) double scratch[most_block_rows * width];
    for (Index s = next++; s < strip_count(rows.cols); s = next++) {
      double* strip = s < panels ? panel(s) : scratch;
      const Index start = s * width, columns = std::min(width, rows.cols - start);
      for (Index i = 0; i < rows.rows; ++i)
        for (Index p = 0; p < packs; ++p)
          store(strip + i * width + p * pack_size,
                load_some(rows.row(i) + start + p * pack_size, in_pack(columns, p)));
      std::fill(strip + rows.rows * width, strip + height * width, 0.0);
      for (Index p = block.skipped; p < std::min(s, panels); ++p) {
        for (Index seen = finished; seen <= p; seen = finished) finished.wait(seen);
        reflect_strip(panel(p), height, of_triangle(p, s), strip);
      }
      if (s < panels) {
        factorise_strip(strip, height, of_triangle(s, s));
        finished = s + 1;
        if (threads > 1) finished.notify_all();
      }
      if (start + columns > pivots_)
        for (Index i = 0; i < rows.rows; ++i)
          for (Index j = std::max<Index>(0, pivots_ - start); j < columns; ++j)
            rows(i, start + j) = strip[i * width + j];
    }
  };

  const auto live = static_cast<double>(pivots_ - block.skipped * width);
  const double flops =
      2.0 * static_cast<double>(rows.rows) * live * (live + 2.0 * static_cast<double>(rows.cols - pivots_));
  flops_ += flops;
  parallel_for(flops > 2e7 ? std::min<Index>(threads, strip_count(rows.cols) / 8 + 1) : 1, threads,
               [&](Index) { work(); });
}

void Reflectors::apply(double* top, double* bottom) const {
  for (const RowBlock& block : blocks_) {
    double* column = bottom + block.first;
    const double* v = aligned(block.storage.get());
    for (Index start = block.skipped * width; start < pivots_; start += width, v += strip_size(block.count)) {
      const double* t = v + round_up(block.count, tile_rows) * width;
      const Index count = std::min(width, pivots_ - start);
      Pack sums[2][packs] = {};
      for (Index i = 0; i < block.count; i += 2) {  // A row of padding holds zeros.
        const double second = i + 1 < block.count ? column[i + 1] : 0.0;
#pragma GCC unroll 3
        for (Index p = 0; p < packs; ++p) {
          sums[0][p] += column[i] * load(v + i * width + p * pack_size);
          sums[1][p] += second * load(v + (i + 1) * width + p * pack_size);
        }
      }
      double gathered[width];
      for (Index p = 0; p < packs; ++p) store(gathered + p * pack_size, sums[0][p] + sums[1][p]);
      Pack w[packs] = {};
      for (Index k = 0; k < count; ++k)
        for (Index p = 0; p < packs; ++p)
          w[p] += (gathered[k] + top[start + k]) * load(t + k * width + p * pack_size);
      for (Index k = 0; k < count; ++k) top[start + k] -= w[k / pack_size][k % pack_size];
      for (Index i = 0; i < block.count; ++i) {
        const double* row = v + i * width;
        Pack total = load(row) * w[0];
        for (Index p = 1; p < packs; ++p) total += load(row + p * pack_size) * w[p];
        column[i] -= sum(total);
      }
    }
  }
}

Index Reflectors::bytes() const {
  Index doubles = 0;
  for (const RowBlock& block : blocks_)
    doubles += (strip_count(pivots_) - block.skipped) * strip_size(block.count);
  return doubles * Index{sizeof(double)};
}

void back_substitute(ConstMatrixView trapezoid, double* x) {
  for (Index i = trapezoid.rows - 1; i >= 0; --i) {
    const double rest = x[i] - dot(trapezoid.row(i) + i + 1, x + i + 1, trapezoid.cols - i - 1);
    x[i] = trapezoid(i, i) == 0 ? 0.0 : rest / trapezoid(i, i);
  }
}

std::vector<double> least_squares_solution(ConstMatrixView triangle) {
  const Index count = triangle.cols - 1;
  std::vector<double> x(count);
  for (Index i = 0; i < count; ++i) x[i] = triangle(i, count);
  back_substitute(triangle.block(0, 0, count, count), x.data());
  return x;
}

}  // namespace jetspan::detail

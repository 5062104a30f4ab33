#include "linalg/product.h"

#include <algorithm>

#include "linalg/simd.h"

namespace jetspan::detail {
namespace {

constexpr Index strip_width = 3 * pack_size;
constexpr Index depth_block =
    has_masks ? 128 : 192;        // A strip of b this deep stays in the first-level cache,
constexpr Index row_block = 192;  // and this many rows of a in the second.

thread_local std::vector<double> spare_memory;  ///< Of the last `WorkMatrix`.

/// A matrix or its transpose.
struct Strided {
  const double* data;
  Index row_step, col_step;
  Strided from(Index i, Index j) const { return {data + i * row_step + j * col_step, row_step, col_step}; }
};

/// One tile of c, held in registers. Without masks, the rows of b must be padded to whole packs.
template <int Rows, int Packs>
inline void tile(Strided a, const double* b, Index b_stride, Index depth, MatrixView c, Update update) {
  const Index in_last = c.cols - (Packs - 1) * pack_size;
  Pack sums[Rows][Packs] = {};
  const double* column = a.data;
  for (Index k = 0; k < depth; ++k, b += b_stride, column += a.col_step) {
    Pack row[Packs];
#pragma GCC unroll 3
    for (Index p = 0; p < Packs; ++p)
      row[p] = has_masks && p == Packs - 1 ? load_some(b + p * pack_size, in_last)
                                           : load_to_register(b + p * pack_size);
#pragma GCC unroll 8
    for (Index i = 0; i < Rows; ++i) {
      const Pack factor = broadcast(column[i * a.row_step]);
#pragma GCC unroll 3
      for (Index p = 0; p < Packs; ++p) sums[i][p] += factor * row[p];
    }
  }
  const Pack sign = broadcast(update == Update::subtract ? -1.0 : 1.0);
#pragma GCC unroll 8
  for (Index i = 0; i < Rows; ++i)
#pragma GCC unroll 3
    for (Index p = 0; p < Packs; ++p) {
      double* to = c.row(i) + p * pack_size;
      const Index count = p == Packs - 1 ? in_last : pack_size;
      store_some(to, update == Update::assign ? sums[i][p] : load_some(to, count) + sign * sums[i][p], count);
    }
}

template <int Rows, int Packs>
void strip(Strided a, const double* b, Index b_stride, Index depth, MatrixView c, Update update) {
  Index i = 0;
  for (; i + Rows <= c.rows; i += Rows)
    tile<Rows, Packs>(a.from(i, 0), b, b_stride, depth, c.block(i, 0, Rows, c.cols), update);
  if constexpr (Rows > 1)
    if (i < c.rows)
      strip<(Rows > 4 ? 4 : Rows / 2), Packs>(a.from(i, 0), b, b_stride, depth,
                                              c.block(i, 0, c.rows - i, c.cols), update);
}

/// The two must not overlap.
void transpose(ConstMatrixView from, MatrixView to) {
  constexpr Index band = 32;  // So many rows stay in the cache while their columns are read.
  const Index rows = from.rows / 4 * 4, cols = from.cols / 4 * 4;
  for (Index top = 0; top < rows; top += band)
    for (Index j = 0; j < cols; j += 4)
      for (Index i = top; i < std::min(rows, top + band); i += 4) {
        const Quad a = load_quad(&from(i, j)), b = load_quad(&from(i + 1, j)), c = load_quad(&from(i + 2, j)),
                   d = load_quad(&from(i + 3, j));
        const Quad even = __builtin_shufflevector(a, b, 0, 4, 2, 6),
                   odd = __builtin_shufflevector(a, b, 1, 5, 3, 7);
        const Quad next_even = __builtin_shufflevector(c, d, 0, 4, 2, 6),
                   next_odd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
        store_quad(&to(j, i), __builtin_shufflevector(even, next_even, 0, 1, 4, 5));
        store_quad(&to(j + 1, i), __builtin_shufflevector(odd, next_odd, 0, 1, 4, 5));
        store_quad(&to(j + 2, i), __builtin_shufflevector(even, next_even, 2, 3, 6, 7));
        store_quad(&to(j + 3, i), __builtin_shufflevector(odd, next_odd, 2, 3, 6, 7));
      }
  for (Index j = cols; j < from.cols; ++j)
    for (Index i = 0; i < rows; ++i) to(j, i) = from(i, j);
  for (Index i = rows; i < from.rows; ++i)
    for (Index j = 0; j < from.cols; ++j) to(j, i) = from(i, j);
}

/// Copies a strip of b into contiguous rows. Without masks, they are padded with zeros to whole packs.
void pack_strip(Strided b, Index depth, Index width, double* to) {
  if (b.col_step != 1) transpose({b.data, width, depth, b.col_step}, {to, depth, width, strip_width});
  for (Index k = 0; k < depth && (b.col_step == 1 || !has_masks); ++k, to += strip_width) {
    const double* from = b.data + k * b.row_step;
    if (b.col_step != 1)
      for (Index j = width; j % pack_size != 0; ++j) to[j] = 0;
    else if (width == strip_width)
      std::memcpy(to, from, strip_width * sizeof(double));
    else
      for (Index j = 0; j < width; j += pack_size)
        store(to + j, load_some(from + j, std::min(pack_size, width - j)));
  }
}

void block_product(Strided a, Strided b, Index depth, MatrixView c, Update update) {
  alignas(Pack) double packed[depth_block * strip_width];
  for (Index j = 0, width = 0; j < c.cols; j += width) {
    // Four packs go as two strips of two: a strip of one would wait on its loads.
    width = c.cols - j > strip_width && c.cols - j <= 4 * pack_size ? 2 * pack_size
                                                                    : std::min(strip_width, c.cols - j);
    const double* rows = b.from(0, j).data;
    Index stride = b.row_step;
    const bool fits_cache = b.row_step * depth <= depth_block * 4 * pack_size || c.rows <= 8;
    if (b.col_step != 1 || (!has_masks && width % pack_size != 0) || !fits_cache) {
      pack_strip(b.from(0, j), depth, width, packed);
      rows = packed;
      stride = strip_width;
    }
    const MatrixView part = c.block(0, j, c.rows, width);
    if (width > 2 * pack_size) {
      strip<tile_rows, 3>(a, rows, stride, depth, part, update);
    } else if (width > pack_size) {
      strip<has_masks ? 8 : 5, 2>(a, rows, stride, depth, part, update);
    } else {
      strip<8, 1>(a, rows, stride, depth, part, update);
    }
  }
}

void product(Strided a, Strided b, Index depth, MatrixView c, Update update) {
  for (Index k = 0; k == 0 || k < depth; k += depth_block)
    for (Index i = 0; i < c.rows; i += row_block)
      block_product(a.from(i, k), b.from(k, 0), std::min(depth_block, depth - k),
                    c.block(i, 0, std::min(row_block, c.rows - i), c.cols),
                    k > 0 && update == Update::assign ? Update::add : update);
}

/// Rows of a and of b in a tile of a b' whose entries are dot products, each in a register.
constexpr int dot_rows = has_masks ? 4 : 3, dot_cols = has_masks ? 5 : 4;
/// With one row of b, so many sums hide the time that each addition takes.
constexpr int single_rows = 8;
/// Dot products that are shorter than this do not repay the sum across a pack, if b can be packed instead.
constexpr Index least_dot_depth = 8 * pack_size;
/// Longer ones go in pieces, so that a tile's rows stay in the first-level cache.
constexpr Index dot_depth_block = 512;

template <int Rows, int Cols>
void dot_tile(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update) {
  if constexpr (Rows > 1)
    if (c.rows < Rows) return dot_tile<Rows - 1, Cols>(a, b, c, update);
  if constexpr (Cols > 1)
    if (c.cols < Cols) return dot_tile<Rows, Cols - 1>(a, b, c, update);
  Pack sums[Rows][Cols] = {};
  const auto add = [&](Index k, const auto& fetch) {
    Pack left[Rows];
#pragma GCC unroll 8
    for (Index i = 0; i < Rows; ++i) left[i] = fetch(a.row(i) + k);
#pragma GCC unroll 8
    for (Index j = 0; j < Cols; ++j) {
      const Pack right = fetch(b.row(j) + k);
#pragma GCC unroll 8
      for (Index i = 0; i < Rows; ++i) sums[i][j] += left[i] * right;
    }
  };
  Index k = 0;
  for (; k + pack_size <= a.cols; k += pack_size)
    add(k, [](const double* from) { return load_to_register(from); });
  if (k < a.cols) add(k, [&](const double* from) { return load_some(from, a.cols - k); });
  const double sign = update == Update::subtract ? -1 : 1;
#pragma GCC unroll 8
  for (Index i = 0; i < Rows; ++i)
#pragma GCC unroll 8
    for (Index j = 0; j < Cols; ++j)
      c(i, j) = sign * sum(sums[i][j]) + (update == Update::assign ? 0.0 : c(i, j));
}

template <int Rows, int Cols>
void dot_product(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update, bool upper) {
  for (Index k = 0; k == 0 || k < a.cols; k += dot_depth_block) {
    const Index depth = std::min(dot_depth_block, a.cols - k);
    for (Index i = 0; i < c.rows; i += Rows)
      for (Index j = upper ? i : 0; j < c.cols; j += Cols)
        dot_tile<Rows, Cols>(a.block(i, k, a.rows - i, depth), b.block(j, k, b.rows - j, depth),
                             c.block(i, j, c.rows - i, c.cols - j),
                             k > 0 && update == Update::assign ? Update::add : update);
  }
}

}  // namespace

void multiply(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update) {
  product({a.data, a.stride, 1}, {b.data, b.stride, 1}, a.cols, c, update);
}

void multiply_by_dots(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update) {
  if (b.cols == 1 && b.stride == 1) return multiply_nt(a, {b.data, 1, b.rows, b.rows}, c, update);
  multiply(a, b, c, update);
}

void multiply_tn(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update) {
  if (c.cols == 1 && c.stride == 1)  // As a row, a vector fills the packs.
    return product({b.data, 0, b.stride}, {a.data, a.stride, 1}, a.rows, {c.data, 1, c.rows, c.rows}, update);
  product({a.data, 1, a.stride}, {b.data, b.stride, 1}, a.rows, c, update);
}

void multiply_nt(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update) {
  if (std::min(c.rows, c.cols) > 2 && a.cols < least_dot_depth)
    product({a.data, a.stride, 1}, {b.data, 1, b.stride}, a.cols, c, update);
  else if (c.cols == 1)
    dot_product<single_rows, 1>(a, b, c, update, false);
  else
    dot_product<dot_rows, dot_cols>(a, b, c, update, false);
}

void multiply_nt_upper(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update) {
  if (a.cols < least_dot_depth) return multiply_nt(a, b, c, update);
  dot_product<dot_rows, dot_cols>(a, b, c, update, true);
}

void mirror_upper(MatrixView a) {
  constexpr Index side = 8;
  for (Index top = 0; top < a.rows; top += side) {
    const Index end = std::min(a.rows, top + side);
    for (Index j = top; j < end; ++j)
      for (Index i = top; i < j; ++i) a(j, i) = a(i, j);
    if (end < a.rows) transpose(a.block(top, end, side, a.rows - end), a.block(end, top, a.rows - end, side));
  }
}

void add_multiple(double factor, const double* from, Index count, double* to) {
  Index i = 0;
  for (; i + pack_size <= count; i += pack_size) store(to + i, load(to + i) + factor * load(from + i));
  if (i < count)
    store_some(to + i, load_some(to + i, count - i) + factor * load_some(from + i, count - i), count - i);
}

void add_multiple(double factor, ConstMatrixView from, MatrixView to) {
  if (from.stride == from.cols && to.stride == from.cols)
    return add_multiple(factor, from.data, from.rows * from.cols, to.data);
  for (Index i = 0; i < from.rows; ++i) add_multiple(factor, from.row(i), from.cols, to.row(i));
}

Matrix copy_of(ConstMatrixView a) {
  Matrix result(a.rows, a.cols);
  for (Index i = 0; i < a.rows; ++i) std::copy_n(a.row(i), a.cols, result.row(i));
  return result;
}

Matrix product(ConstMatrixView a, ConstMatrixView b) {
  Matrix result(a.rows, b.cols);
  multiply(a, b, result);
  return result;
}

Matrix transposed(ConstMatrixView a) {
  Matrix result(a.cols, a.rows);
  transpose(a, result);
  return result;
}

WorkMatrix::WorkMatrix(Index rows, Index cols) : memory_(std::move(spare_memory)) {
  constexpr Index line = 8;  // Doubles.
  const Index stride = (cols + line - 1) / line * line;
  if (std::ssize(memory_) < rows * stride + line) memory_.assign(rows * stride + line, 0);
  const auto past =
      static_cast<Index>(reinterpret_cast<std::uintptr_t>(memory_.data()) / sizeof(double) % line);
  view_ = {memory_.data() + line - past, rows, cols, stride};
}

WorkMatrix::~WorkMatrix() { spare_memory = std::move(memory_); }

double dot(const double* a, const double* b, Index count) {
  Pack sums[4] = {};
  Index i = 0;
  for (; i + 4 * pack_size <= count; i += 4 * pack_size)
#pragma GCC unroll 4
    for (Index p = 0; p < 4; ++p) sums[p] += load(a + i + p * pack_size) * load(b + i + p * pack_size);
  for (; i + pack_size <= count; i += pack_size) sums[0] += load(a + i) * load(b + i);
  sums[1] += load_some(a + i, count - i) * load_some(b + i, count - i);
  return sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

}  // namespace jetspan::detail

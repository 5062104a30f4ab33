#include "linalg/columns.h"

#include "linalg/dense_factors.h"
#include "linalg/product.h"
#include "linalg/simd.h"

namespace jetspan::detail {
namespace {

/// So many rows of a factor are taken together.
constexpr Index band = 4;

template <Index Quads, Index Rows>
void subtract_rows(const double* a, Index stride, Index count, const double* x, double* y) {
  Quad sums[Rows][Quads]{};
  for (Index j = 0; j < count; ++j)
    for (Index q = 0; q < Quads; ++q) {
      const Quad entry = load_quad(x + 4 * (j * Quads + q));
      for (Index i = 0; i < Rows; ++i) sums[i][q] += a[i * stride + j] * entry;
    }
  for (Index i = 0; i < Rows; ++i)
    for (Index q = 0; q < Quads; ++q)
      store_quad(y + 4 * (i * Quads + q), load_quad(y + 4 * (i * Quads + q)) - sums[i][q]);
}

template <Index Quads, Index Rows>
void subtract_columns(const double* a, Index stride, Index count, const double* x, double* y) {
  Quad factors[Rows][Quads];
  for (Index i = 0; i < Rows; ++i)
    for (Index q = 0; q < Quads; ++q) factors[i][q] = load_quad(x + 4 * (i * Quads + q));
  for (Index j = 0; j < count; ++j)
    for (Index q = 0; q < Quads; ++q) {
      Quad sum = load_quad(y + 4 * (j * Quads + q));
      for (Index i = 0; i < Rows; ++i) sum -= a[i * stride + j] * factors[i][q];
      store_quad(y + 4 * (j * Quads + q), sum);
    }
}

template <Index Quads>
void product(ConstMatrixView a, const double* x, double* y) {
  Index i = 0;
  for (; i + band <= a.rows; i += band)
    subtract_rows<Quads, band>(a.row(i), a.stride, a.cols, x, y + 4 * Quads * i);
  for (; i < a.rows; ++i) subtract_rows<Quads, 1>(a.row(i), a.stride, a.cols, x, y + 4 * Quads * i);
}

template <Index Quads>
void transposed_product(ConstMatrixView a, const double* x, double* y) {
  Index i = 0;
  for (; i + band <= a.rows; i += band)
    subtract_columns<Quads, band>(a.row(i), a.stride, a.cols, x + 4 * Quads * i, y);
  for (; i < a.rows; ++i) subtract_columns<Quads, 1>(a.row(i), a.stride, a.cols, x + 4 * Quads * i, y);
}

template <Index Quads>
void divide(double* x, double pivot) {
  for (Index q = 0; q < Quads; ++q) store_quad(x + 4 * q, load_quad(x + 4 * q) * (1 / pivot));
}

template <Index Quads>
void back(ConstMatrixView upper, double* x) {
  constexpr Index width = 4 * Quads;
  for (Index end = upper.rows; end > 0; end -= band) {
    const Index first = std::max<Index>(0, end - band);
    product<Quads>(upper.block(first, end, end - first, upper.rows - end), x + width * end,
                   x + width * first);
    for (Index i = end - 1; i >= first; --i) {
      subtract_rows<Quads, 1>(upper.row(i) + i + 1, 0, end - i - 1, x + width * (i + 1), x + width * i);
      divide<Quads>(x + width * i, upper(i, i));
    }
  }
}

template <Index Quads>
void forward(ConstMatrixView upper, double* x) {
  constexpr Index width = 4 * Quads;
  for (Index first = 0; first < upper.rows; first += band) {
    const Index end = std::min(upper.rows, first + band);
    for (Index i = first; i < end; ++i) {
      divide<Quads>(x + width * i, upper(i, i));
      subtract_columns<Quads, 1>(upper.row(i) + i + 1, 0, end - i - 1, x + width * i, x + width * (i + 1));
    }
    transposed_product<Quads>(upper.block(first, end, end - first, upper.rows - end), x + width * first,
                              x + width * end);
  }
}

}  // namespace

void subtract_product(ConstMatrixView a, const double* x, double* y, int width) {
  if (width == 1) return multiply_by_dots(a, {x, a.cols, 1, 1}, {y, a.rows, 1, 1}, Update::subtract);
  (width == 4 ? product<1> : product<2>)(a, x, y);
}

void subtract_transposed_product(ConstMatrixView a, const double* x, double* y, int width) {
  if (width == 1) return multiply_tn(a, {x, a.rows, 1, 1}, {y, a.cols, 1, 1}, Update::subtract);
  (width == 4 ? transposed_product<1> : transposed_product<2>)(a, x, y);
}

void substitute_back(ConstMatrixView upper, double* x, int width) {
  if (width == 1) return solve_upper(upper, x);
  (width == 4 ? back<1> : back<2>)(upper, x);
}

void substitute_forward(ConstMatrixView upper, double* x, int width) {
  if (width == 1) return solve_transposed(upper, {x, upper.rows, 1, 1});
  (width == 4 ? forward<1> : forward<2>)(upper, x);
}

}  // namespace jetspan::detail

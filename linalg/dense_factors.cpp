#include "linalg/dense_factors.h"

#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "linalg/product.h"

namespace jetspan::detail {
namespace {

/// Eigen stores by columns, so this is the transpose.
Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>> by_columns(MatrixView a) {
  return {a.data, a.cols, a.rows, Eigen::OuterStride<>(a.stride)};
}

}  // namespace

bool factorise_cholesky(MatrixView a) {
  Eigen::Ref<Eigen::MatrixXd> block = by_columns(a);
  return Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(block).info() == Eigen::Success;
}

std::vector<Index> factorise_lu(MatrixView a) {
  // Its rounding depends on the data's alignment, which is fixed only in Eigen's own memory.
  const Eigen::PartialPivLU<Eigen::MatrixXd> lu(by_columns(a).transpose());
  by_columns(a) = lu.matrixLU().transpose();
  std::vector<Index> order(a.rows);
  for (Index i = 0; i < a.rows; ++i) order[lu.permutationP().indices()[i]] = i;
  return order;
}

// Halving the triangle leaves nearly all of the work to products.
void solve_transposed(ConstMatrixView upper, MatrixView b) {
  const Index n = upper.rows;
  if (b.cols == 1 && b.stride == 1) {
    for (Index i = 0; i < n; ++i)
      add_multiple(-(b.data[i] /= upper(i, i)), upper.row(i) + i + 1, n - i - 1, b.data + i + 1);
  } else if (n <= 8) {
    for (Index i = 0; i < n; ++i) {
      for (Index k = 0; k < i; ++k) add_multiple(-upper(k, i), b.row(k), b.cols, b.row(i));
      const double scale = 1 / upper(i, i);
      for (double& entry : std::span(b.row(i), b.cols)) entry *= scale;
    }
  } else {
    const Index half = (n / 2 + 7) / 8 * 8;
    const MatrixView top = b.block(0, 0, half, b.cols), bottom = b.block(half, 0, n - half, b.cols);
    solve_transposed(upper.block(0, 0, half, half), top);
    multiply_tn(upper.block(0, half, half, n - half), top, bottom, Update::subtract);
    solve_transposed(upper.block(half, half, n - half, n - half), bottom);
  }
}

void solve_upper(ConstMatrixView upper, double* x) {
  for (Index i = upper.rows - 1; i >= 0; --i)
    x[i] = (x[i] - dot(upper.row(i) + i + 1, x + i + 1, upper.rows - i - 1)) / upper(i, i);
}

Matrix identity(Index size) {
  Matrix result(size, size);
  for (Index i = 0; i < size; ++i) result(i, i) = 1;
  return result;
}

Matrix inverse(Matrix a) {
  const Index n = a.rows();
  Matrix result(n, n);
  if (n == 1) {
    result(0, 0) = 1 / a(0, 0);
    return result;
  }
  const std::vector<Index> order = factorise_lu(a);
  for (Index i = 0; i < n; ++i) {
    result(i, order[i]) = 1;
    for (Index k = 0; k < i; ++k) add_multiple(-a(i, k), result.row(k), n, result.row(i));
  }
  for (Index i = n - 1; i >= 0; --i) {
    for (Index k = i + 1; k < n; ++k) add_multiple(-a(i, k), result.row(k), n, result.row(i));
    for (double& entry : std::span(result.row(i), n)) entry /= a(i, i);
  }
  return result;
}

}  // namespace jetspan::detail

#include "linalg/row_space.h"

#include <algorithm>
#include <numeric>

#include "linalg/norm.h"

namespace jetspan::detail {
namespace {

/// What is left of rows below this share of their norm is rounding.
constexpr double rounding = 1e-14;

void subtract_parts(ConstMatrixView basis, MatrixView rows) {
  if (basis.rows == 0 || rows.rows == 0) return;
  Matrix overlaps(rows.rows, basis.rows);
  multiply_nt(rows, basis, overlaps);
  multiply(overlaps, basis, rows, Update::subtract);
}

}  // namespace

void remove_parts(const Matrix& basis, Matrix& rows) { subtract_parts(basis.view(), rows.view()); }

Matrix further_directions(const Matrix& basis, Matrix rows, double allowed) {
  const Index length = std::max(rows.cols(), basis.cols());
  allowed = std::max(allowed, rounding * rounding * squared_norm(rows.values()));
  remove_parts(basis, rows);
  Matrix found(std::min(rows.rows(), length - basis.rows()), length);
  std::vector<double> squares(rows.rows());
  Index count = 0;
  for (; count < found.rows(); ++count) {
    for (Index i = 0; i < rows.rows(); ++i) squares[i] = dot(rows.row(i), rows.row(i), length);
    if (!(std::reduce(squares.begin(), squares.end()) > allowed)) break;
    const MatrixView next = found.view().block(count, 0, 1, length);
    std::copy_n(rows.row(std::ranges::max_element(squares) - squares.begin()), length, next.data);
    subtract_parts(basis.view(), next);
    subtract_parts(found.view().block(0, 0, count, length), next);
    const std::span entries(next.data, length);
    for (const double size = norm(entries); double& entry : entries) entry /= size;
    subtract_parts(next, rows.view());
  }
  return copy_of(found.view().block(0, 0, count, length));
}

Matrix stacked(const Matrix& upper, const Matrix& lower) {
  Matrix both(upper.rows() + lower.rows(), std::max(upper.cols(), lower.cols()));
  std::ranges::copy(upper.values(), both.row(0));
  std::ranges::copy(lower.values(), both.row(upper.rows()));
  return both;
}

}  // namespace jetspan::detail

#include "linalg/ridge_qr.h"

#include <algorithm>
#include <cmath>

#include "linalg/product.h"
#include "linalg/reflectors.h"

namespace jetspan::detail {

RidgeQr::RidgeQr(Index unknowns, int threads) : triangle_(unknowns + 1, unknowns + 1), threads_(threads) {}

void RidgeQr::add_rows(ConstMatrixView rows) {
  // Every column is a pivot, so the rows are only read.
  const MatrixView readable{const_cast<double*>(rows.data), rows.rows, rows.cols, rows.stride};
  constexpr Index most_rows = 448;  // Bounds the reflectors that are held at once.
  for (Index first = 0; first < rows.rows; first += most_rows)
    Reflectors(triangle_, readable.block(first, 0, std::min(most_rows, rows.rows - first), rows.cols),
               threads_);
}

std::vector<double> RidgeQr::solve(double ridge) const {
  const Index n = triangle_.cols() - 1;
  Matrix damped = triangle_;
  constexpr Index step = 96;  // The ridge's rows from i on are zero before column i.
  for (Index first = 0; first < n && ridge != 0; first += step) {
    Matrix rows(std::min(step, n - first), n + 1 - first);
    for (Index i = 0; i < rows.rows(); ++i) rows(i, i) = ridge;
    Reflectors(damped.view().block(first, first, n - first, n + 1 - first), rows, threads_);
  }
  return least_squares_solution(damped);
}

double RidgeQr::norm() const {
  const Index n = triangle_.cols() - 1;
  double squares = 0;
  for (Index i = 0; i < n; ++i) squares += dot(triangle_.row(i) + i, triangle_.row(i) + i, n - i);
  return std::sqrt(squares);
}

}  // namespace jetspan::detail

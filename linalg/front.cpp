#include "linalg/front.h"

#include <cmath>

#include "core/parallel.h"
#include "linalg/dense_factors.h"
#include "linalg/product.h"

namespace jetspan::detail {
namespace {

/// Work is shared out in strips of this many rows or columns.
constexpr Index strip = 192;

struct Strips {
  int threads;
  const std::function<void()>& poll;

  /// Calls `work(first, count)` for each strip of `size` rows or columns.
  template <class Work>
  void for_strips(Index size, const Work& work) const {
    if (size <= strip) return work(0, size);
    parallel_for((size + strip - 1) / strip, threads, [&](Index k) {
      if (poll) poll();
      work(k * strip, std::min(strip, size - k * strip));
    });
  }

  void solve(ConstMatrixView upper, MatrixView b) const {
    for_strips(b.cols, [&](Index j, Index width) { solve_transposed(upper, b.block(0, j, b.rows, width)); });
  }

  /// c -= a'b, of which only the upper triangle is right if `upper`.
  void subtract(ConstMatrixView a, ConstMatrixView b, MatrixView c, bool upper) const {
    constexpr Index step = 48;
    for_strips(c.rows, [&](Index top, Index height) {
      // The products run fastest on a factor whose rows are short and adjacent.
      Matrix panel(a.rows, height);
      for (Index k = 0; k < a.rows; ++k) std::copy_n(a.row(k) + top, height, panel.row(k));
      const auto update = [&](Index i, Index rows, Index j, Index cols) {
        multiply_tn(panel.view().block(0, i, a.rows, rows), b.block(0, j, b.rows, cols),
                    c.block(top + i, j, rows, cols), Update::subtract);
      };
      for (Index i = 0; i < height && upper; i += step)
        update(i, std::min(step, height - i), top + i, height - i);
      const Index first = upper ? top + height : 0;
      update(0, height, first, c.cols - first);
    });
  }

  bool cholesky(MatrixView a) const {
    if (a.rows <= 32) return factorise_cholesky(a);
    const Index half = (a.rows / 2 + 7) / 8 * 8, rest = a.rows - half;
    const MatrixView corner = a.block(0, 0, half, half), side = a.block(0, half, half, rest);
    if (!cholesky(corner)) return false;
    solve(corner, side);
    subtract(side, side, a.block(half, half, rest, rest), true);
    return cholesky(a.block(half, half, rest, rest));
  }
};

/// Makes the choice of pivots independent of units: the diagonal, where there is one, sets the scale of a row
/// and a column alike.
std::vector<double> row_scales(const Matrix& a) {
  std::vector<double> scales(a.rows());
  for (Index i = 0; i < a.rows(); ++i) scales[i] = a(i, i) != 0 ? 1 / std::sqrt(std::abs(a(i, i))) : 0;
  const std::vector<double> columns = scales;
  for (Index i = 0; i < a.rows(); ++i) {
    double largest = 0;
    for (Index j = 0; j < a.cols(); ++j) largest = std::max(largest, std::abs(a(i, j)) * columns[j]);
    scales[i] = largest > 0 ? 1 / largest : 1;
  }
  return scales;
}

}  // namespace

Front::Front(FrontBlocks& blocks, int threads, const std::function<void()>& poll) {
  const Strips strips{threads, poll};
  Matrix upper = blocks.symmetric ? blocks.a11 : Matrix();
  if (blocks.symmetric && strips.cholesky(upper)) {
    right_ = std::move(blocks.a12);
    strips.solve(upper, right_);
  } else {
    upper = factorise_with_pivots(blocks);
    Matrix lower = transposed(upper);
    for (Index i = 0; i < lower.rows(); ++i) lower(i, i) = 1;
    strips.solve(lower, right_);
    strips.solve(upper, left_);
    lower_ = PackedTriangle(lower);
  }
  upper_ = PackedTriangle(upper);
  if (closed() > 0) strips.subtract(has_pivots() ? left_ : right_, right_, blocks.a22, blocks.symmetric);
}

Matrix Front::factorise_with_pivots(FrontBlocks& blocks) {
  Matrix square = std::move(blocks.a11);
  if (blocks.symmetric) mirror_upper(square);
  scales_ = row_scales(square);
  for (Index i = 0; i < square.rows(); ++i)
    for (double& entry : std::span(square.row(i), square.cols())) entry *= scales_[i];
  order_ = factorise_lu(square);
  right_ = Matrix(blocks.a12.rows(), blocks.a12.cols());
  for (Index i = 0; i < square.rows(); ++i)
    add_multiple(scales_[order_[i]], blocks.a12.row(order_[i]), open(), right_.row(i));
  left_ = std::move(blocks.symmetric ? blocks.a12 : blocks.a21t);
  return square;
}

void Front::forward(double* closed, double* open, Side side, int width) const {
  const bool permutes = has_pivots() && side == Side::plain;
  if (permutes) {
    const std::vector<double> b(closed, closed + this->closed() * width);
    for (Index i = 0; i < this->closed(); ++i)
      for (int k = 0; k < width; ++k) closed[i * width + k] = scales_[order_[i]] * b[order_[i] * width + k];
  }
  substitute_forward(permutes ? lower_ : upper_, closed, width);
  subtract_transposed_product(permutes ? left_ : right_, closed, open, width);
}

void Front::backward(double* closed, const double* open, Side side, int width) const {
  const bool permutes = has_pivots() && side == Side::transposed;
  subtract_product(permutes ? left_ : right_, open, closed, width);
  substitute_back(permutes ? lower_ : upper_, closed, width);
  if (!permutes) return;
  const std::vector<double> y(closed, closed + this->closed() * width);
  for (Index i = 0; i < this->closed(); ++i)
    for (int k = 0; k < width; ++k) closed[order_[i] * width + k] = scales_[order_[i]] * y[i * width + k];
}

double Front::flops(Index closed, Index open, bool symmetric) {
  const auto c = static_cast<double>(closed), r = static_cast<double>(open);
  return (symmetric ? 1 : 2) * c * (c * c / 3 + c * r + r * r);
}

}  // namespace jetspan::detail

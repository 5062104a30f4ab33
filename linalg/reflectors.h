#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// One Householder QR of an upper trapezoid stacked on dense rows:
///
///     Q' [ R11  R12 ]  =  [ R11'  R12' ]        R11 is n x n and upper triangular
///        [ B1   B2  ]     [ 0     B2'  ]
///
/// It takes 2 m n^2 operations for m rows of B1, and spends none on the zeros of the triangle. A ridge, a
/// running R and the triangle of a child in an elimination tree all enter as R11 at no cost.
class Reflectors {
 public:
  Reflectors() = default;

  /// Overwrites `triangle` (n rows), and the columns of `rows` from n on. The two have equal widths.
  /// The result does not depend on `threads`. `poll` is called every few hundred rows, and may throw to end
  /// the work.
  Reflectors(MatrixView triangle, MatrixView rows, int threads = 1, const std::function<void()>& poll = {});

  /// Applies Q' to one more column: its n entries beside the triangle, and its m beside the rows.
  void apply(double* top, double* bottom) const;

  double flops() const { return flops_; }
  Index bytes() const;

 private:
  /// Up to a few hundred rows, so that a strip of them stays in the first-level cache.
  struct RowBlock {
    Index first = 0, count = 0;
    Index skipped = 0;                  ///< Leading strips in which these rows are zero.
    std::unique_ptr<double[]> storage;  ///< For each strip, its reflectors V and then their triangle T.
  };
  void absorb(RowBlock& block, MatrixView triangle, MatrixView rows, int threads);

  Index pivots_ = 0;
  std::vector<RowBlock> blocks_;
  double flops_ = 0;
};

/// Solves the leading square of an upper trapezoid for x[0..rows), given x[rows..cols). On entry x[0..rows)
/// holds the right-hand side. An unknown with a zero pivot becomes zero.
void back_substitute(ConstMatrixView trapezoid, double* x);

/// The least-squares solution of A x = b, from the triangle R of [A | b].
std::vector<double> least_squares_solution(ConstMatrixView triangle);

}  // namespace jetspan::detail

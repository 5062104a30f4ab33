#pragma once

#include <vector>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// Functions of time that are polynomials between common knots.
struct TimeFunctions {
  std::vector<double> knots;  ///< Ascending, with both ends.
  int degree = 0;
  /// A row for each function: interval by interval, its Legendre coefficients times the root of the
  /// interval's share of the span. So the product of two rows is the mean of the functions' product.
  Matrix coefficients;

  Index count() const { return coefficients.rows(); }
  Index intervals() const { return std::ssize(knots) - 1; }
  /// What an interval's Legendre coefficients are multiplied by.
  double weight(Index interval) const;
  /// Functions x times. A time on a knot belongs to the later interval.
  Matrix at(std::span<const double> times, int derivative) const;
  /// The same functions, with another's knots added.
  TimeFunctions refined_by(const TimeFunctions& other) const;
  /// The row of the constant 1.
  Matrix constant() const;
};

/// Adds rows to the orthonormal `basis` until it holds `rows` up to a norm of `rest`, the largest first.
/// Returns the rows' components: basis x rows.
Matrix extend_basis(Matrix& basis, Matrix rows, double rest);

}  // namespace jetspan::detail

#pragma once

// Decompositions of small matrices, by Eigen.

#include <complex>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// A = left' diag(values) right, with the values in descending order.
struct SingularValues {
  std::vector<double> values;
  Matrix left, right;  ///< One vector a row.
};
SingularValues singular_value_decomposition(const Matrix& a);

/// A = basis' upper basis, where `basis` is orthogonal and `upper` is zero below its first subdiagonal.
struct Hessenberg {
  Matrix upper, basis;
};
Hessenberg hessenberg_form(const Matrix& a);

struct Eigenvalues {
  std::vector<std::complex<double>> values;
  /// One real vector a row. The two rows of a conjugate pair span the pair's plane.
  Matrix vectors;
};
Eigenvalues eigenvalue_decomposition(const Matrix& a);

}  // namespace jetspan::detail

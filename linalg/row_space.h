#pragma once

#include "linalg/matrix.h"

namespace jetspan::detail {

/// Takes from each of the `rows` its part along the orthonormal rows of `basis`.
void remove_parts(const Matrix& basis, Matrix& rows);

/// Orthonormal rows that are orthogonal to those of `basis`, and with them hold all of `rows` but a sum of
/// squares that is `allowed`, or rounding. They are few: each is the largest row that is left (Gram-Schmidt
/// with pivoting).
Matrix further_directions(const Matrix& basis, Matrix rows, double allowed);

/// One below the other. Either may be empty.
Matrix stacked(const Matrix& upper, const Matrix& lower);

}  // namespace jetspan::detail

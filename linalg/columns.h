#pragma once

// Substitution for several right sides at once, which reads each factor once for all of them. The sides are
// the `width` columns of a matrix that is stored row by row. The width is 1, 4 or 8.

#include "linalg/matrix.h"

namespace jetspan::detail {

/// y -= a x.
void subtract_product(ConstMatrixView a, const double* x, double* y, int width);
/// y -= a' x.
void subtract_transposed_product(ConstMatrixView a, const double* x, double* y, int width);
/// x <- inverse(U) x, where U is the upper triangle of `upper`.
void substitute_back(ConstMatrixView upper, double* x, int width);
/// x <- inverse(U') x.
void substitute_forward(ConstMatrixView upper, double* x, int width);

}  // namespace jetspan::detail

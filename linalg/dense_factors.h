#pragma once

// Cholesky and LU factors of dense blocks, by Eigen, on one thread.

#include <vector>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// Overwrites the upper triangle with the U of  a = U'U.  False if `a` is not positive definite.
bool factorise_cholesky(MatrixView a);

/// Overwrites `a` with L and U, where L has a unit diagonal. Row i of LU is row `result[i]` of `a`.
std::vector<Index> factorise_lu(MatrixView a);

/// b <- inverse(U') b, where U is the upper triangle of `upper`.
void solve_transposed(ConstMatrixView upper, MatrixView b);
/// x <- inverse(U) x.
void solve_upper(ConstMatrixView upper, double* x);

Matrix identity(Index size);
/// Of a small matrix. Its entries are not finite if there is none.
Matrix inverse(Matrix a);

}  // namespace jetspan::detail

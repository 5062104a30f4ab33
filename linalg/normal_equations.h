#pragma once

#include <optional>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// The triangle of a QR of the matrix whose columns are the rows of `columns`, by Cholesky's method on their
/// products, in half of the time. That squares the condition number, so there is none if the columns, each
/// scaled to a norm of 1, have a singular value below about `least`. Its relative error is 1e-16 / least^2.
std::optional<Matrix> triangle_by_normal_equations(ConstMatrixView columns, double least);

}  // namespace jetspan::detail

#pragma once

#include <span>
#include <vector>

#include "linalg/matrix.h"

namespace jetspan::detail {

inline std::span<const double> row_of(const Matrix& matrix, Index row) {
  return matrix.values().subspan(row * matrix.cols(), matrix.cols());
}

inline std::vector<double> copy_of_row(const Matrix& matrix, Index row) {
  return {matrix.row(row), matrix.row(row) + matrix.cols()};
}

}  // namespace jetspan::detail

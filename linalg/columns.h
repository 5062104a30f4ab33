#pragma once

// Substitution for several right sides at once, which reads each factor once for all of them. The sides are
// the `width` columns of a matrix that is stored row by row. The width is 1, 4 or 8.

#include <algorithm>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// y -= a x.
void subtract_product(ConstMatrixView a, const double* x, double* y, int width);
/// y -= a' x.
void subtract_transposed_product(ConstMatrixView a, const double* x, double* y, int width);

/// A copy of an upper triangle, in bands of rows that each start at the diagonal. It takes half the memory of
/// a square, and lies in the order in which it is read.
class PackedTriangle {
 public:
  static constexpr Index height = 8;

  PackedTriangle() = default;
  explicit PackedTriangle(ConstMatrixView upper);

  /// That starts at a multiple of the height.
  ConstMatrixView band(Index first) const {
    return {&values_[first * (2 * size_ - first + height) / 2], std::min(height, size_ - first),
            size_ - first, size_ - first};
  }
  Index size() const { return size_; }
  Index bytes() const { return std::ssize(values_) * Index{sizeof(double)}; }

 private:
  Index size_ = 0;
  std::vector<double> values_;
};

/// x <- inverse(U) x, where U is the upper triangle of `upper`.
void substitute_back(ConstMatrixView upper, double* x, int width);
void substitute_back(const PackedTriangle& upper, double* x, int width);
/// x <- inverse(U') x.
void substitute_forward(ConstMatrixView upper, double* x, int width);
void substitute_forward(const PackedTriangle& upper, double* x, int width);

}  // namespace jetspan::detail

#pragma once

#include <complex>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// The Radau IIA method of s stages (Hairer and Wanner, Solving Ordinary Differential Equations II). Over a
/// step of length 1, the solution is the polynomial through the start and the stages that meets the equations
/// at the stages. The last stage is at the end.
struct Radau {
  static constexpr int most_stages = 8;

  explicit Radau(int count);

  int stages() const { return static_cast<int>(nodes.size()); }

  /// Of the stages, in the mean over a step. The start has none.
  std::span<const double> weights() const { return {legendre.row(0) + 1, nodes.size()}; }

  /// The radians that a step may take of an oscillation which must keep most of its size over `radians`.
  double longest_phase(double radians) const;

  std::vector<double> nodes;
  Matrix rates;     ///< Takes the stages, less the start, to the polynomial's derivatives there.
  Matrix legendre;  ///< Takes the start and the stages to the coefficients of `legendre_values`.

  /// In other combinations of the stages, `rates` multiplies each pair, as the parts of a complex number, by
  /// a shift. A real shift has zero for its second, and more zeros make the combinations 4 or 8.
  std::vector<std::complex<double>> shifts;
  Matrix to_columns, from_columns;
  double mean_shift = 0;  ///< The geometric mean of their sizes.
};

}  // namespace jetspan::detail

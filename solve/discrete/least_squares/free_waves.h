#pragma once

#include "solve/discrete/least_squares/block.h"

namespace jetspan::detail::least_squares {

/// What the equations can do on a cell without data, as a mean over some of its points.
struct FreeWaves {
  /// From the cell's equations and their partial derivatives.
  FreeWaves(const Subproblem& subproblem, const Cell& cell, const Block& equations, const Matrix& partials);
  FreeWaves() = default;

  /// The axes along which a wave takes more radians over half of the cell than this share of its degree.
  std::vector<int> short_axes(const Cell& cell, double share) const;

  /// By axis: of the shortest free wave or, in a march, of the most unstable one.
  std::vector<double> wavenumbers;

  // The rest is for a march.
  double growth = 0;          ///< The rate at which disturbances grow.
  bool is_unbounded = false;  ///< As in `Disturbances`, and at every point.
  /// How much a resonance with an oscillation that is too quick for the slab may magnify a residual.
  double resonance = 1;
};

}  // namespace jetspan::detail::least_squares

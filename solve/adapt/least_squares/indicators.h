#pragma once

#include "solve/adapt/least_squares/spectrum.h"
#include "solve/discrete/least_squares/discretisation.h"
#include "solve/discrete/least_squares/free_waves.h"

namespace jetspan::detail::least_squares {

/// The mean size of a condition's residual and of its terms, in the condition's own units. Refinement shrinks
/// the scaled residual of a condition on a derivative even if it cannot be met; this ratio stays.
struct Balance {
  double residual = 0, terms = 0;
};

/// How well one patch solves the problem, at points that it was not fitted to.
struct Assessment {
  double indicator = 0;  ///< The scaled residual of its worst block.
  /// Times the cell's importance and its resonance, and large if it cannot hold the free waves. Refinement
  /// goes by this.
  double weighted = 0;
  double equation_indicator = 0;
  /// What the whole solution may be off by, and its reference solution too: a load that is missed or,
  /// at an ambiguous corner, the indicator in units of the energy.
  double pollution = 0;
  double rounding = 0;  ///< The indicator that one rounding of the unknowns' values makes.
  std::vector<double> worst_point;
  Axes unseen_axes = 0;  ///< Those of a feature of the data that the points do not resolve.
  /// For each axis, how much of the indicator is due to it: the residuals' typical degree there, over the
  /// cell's.
  std::vector<double> claims;
  /// For each axis, the share of the equations' rows that is due to derivatives along it.
  std::vector<double> dominance;
  FreeWaves waves;
  std::vector<int> short_wave_axes;  ///< Along which those are too short for the patch.
  std::vector<Spectrum> spectra;     ///< By axis.
  std::vector<Balance> balances;     ///< For each condition of the operators, then for each equation.
};

std::vector<Assessment> assess(const Discretisation& space, const Iterate& iterate,
                               const std::vector<double>& typical);

/// The assessment with the largest weighted indicator.
const Assessment& worst_of(const std::vector<Assessment>& assessments);

}  // namespace jetspan::detail::least_squares

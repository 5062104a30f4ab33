#pragma once

// The least-squares fit of the conditions. With h the local length of the functions, it minimises
//
//     integral over boundaries and interfaces of  |r|^2 h^-a,
//
// where each residual r is scaled to the size of a value that varies over h. For a = 1 that is the energy
// norm of the traces. A residual in a derivative has that power, since a force at a corner would otherwise be
// free.
//
// On an interface a flux is scaled by the stiffer side. But only the softer one holds that body in place, so
// its net flux, and its torque, move it by the contrast times more. These *balances* are rows of their own.

#include "solve/basis/trefftz/multipole_sum.h"
#include "solve/discrete/trefftz/collocation.h"
#include "solve/discrete/trefftz/samples.h"
#include "solve/solution/budget.h"

namespace jetspan::detail::trefftz {

struct Fit {
  std::shared_ptr<const MultipoleSum> solution;
  Matrix values;  ///< Unknowns x samples.
  /// By unknown: the root mean square of the response to a residual of norm 1, summed over all such. It is
  /// large if the solution is not unique.
  std::vector<double> gains;
  double residual = 0;  ///< The root of what was minimised.
};

/// With all functions, and with lower orders at every centre. Those lead the columns, so one QR gives both.
struct NestedFits {
  Fit fine, coarse;
  /// By unknown: how far a step of the fine fit on the fresh points would move it. A large gain amplifies
  /// what the points miss of an integral of the residual, as of the net flux. It is 0 if the gains are small.
  std::vector<double> aliased;
};

/// The multipoles of the unknowns in `free_levels` get a mean of zero over the samples. `is_tame` tells
/// whether the normal equations are worth a try, and is cleared once they are not.
NestedFits fit(Budget& budget, const Skeleton& skeleton, Equations& equations,
               std::span<const Center> centers, const PointSets& points, const Samples& samples,
               std::span<const int> free_levels, bool& is_tame);

/// |r|^2 at a point, with a derivative taken over the depth there, and its term in what is minimised.
struct SquaredResidual {
  double plain = 0, weighted = 0;
};
struct SquaredResiduals {
  std::vector<SquaredResidual> at_points;
  double balances = 0;
};
SquaredResiduals squared_residuals(const Frame& frame, Equations& equations, const MultipoleSum& solution,
                                   const Batch& batch);

}  // namespace jetspan::detail::trefftz

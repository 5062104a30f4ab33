#pragma once

#include "solve/adapt/weak/indicators.h"
#include "solve/adapt/weak/joint_fit.h"
#include "solve/mesh/weak/first_mesh.h"

namespace jetspan::detail::weak {

struct CoarseningAim {
  /// Patches that are not among the first keep at least this, so that they merge instead.
  int usual_degree = 0;
  double allowed = 0;  ///< For the local error of each.
  double steps_left = 0;
  /// The factor by which the indicators count the error on a brick.
  std::function<double(const Brick&)> emphasis;
};

/// The cheapest mesh that joins patches within each of the `first` ones, and lowers degrees. Nothing if that
/// saves little, or the steps that are left would not repay the new patches. The states of `fit` are those in
/// the middle of the last step and at its end.
std::optional<std::vector<PlannedPatch>> plan_coarsening(const PatchMesh& mesh, const PatchMesh& first,
                                                         const Indicators& indicators, JointFit& fit,
                                                         const CoarseningAim& aim);

}  // namespace jetspan::detail::weak

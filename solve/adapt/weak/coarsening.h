#pragma once

#include "solve/adapt/weak/indicators.h"
#include "solve/mesh/weak/first_mesh.h"

namespace jetspan::detail::weak {

/// Joins pairs of patches that make a box within one of the `first` patches, and lowers degrees, wherever a
/// patch is predicted to keep its local error below `allowed`. Patches that are not among the first keep at
/// least `usual_degree`, so that they merge instead. Nothing if that saves little, or so many steps would not
/// repay the new patches.
std::optional<std::vector<PlannedPatch>> plan_coarsening(const Arrangement& arrangement,
                                                         const PatchMesh& mesh, const Indicators& indicators,
                                                         const PatchMesh& first, int usual_degree,
                                                         double allowed, double steps_left);

}  // namespace jetspan::detail::weak

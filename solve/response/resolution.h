#pragma once

#include "core/model.h"
#include "solve/mesh/weak/patch_mesh.h"

namespace jetspan::detail::weak {

/// A mesh that suits a solution need not hold what a field's highest polynomials would add to it, and the
/// readings would then seem blind to those. This gives, for each axis, the width that a patch may have for
/// each of its degrees.
std::vector<double> widths_a_degree(const Model& model);

/// Halves the patches until they are no wider.
std::vector<PlannedPatch> resolving(std::vector<PlannedPatch> plan, std::span<const double> widths);

}  // namespace jetspan::detail::weak

#pragma once

// Rules on the volume alone, for integrals that need no parts. `volume`, of core/collocation.h, is one.

#include "core/cut/sweep.h"
#include "core/model.h"

namespace jetspan::detail {

/// A rule on those regions of a brick, between the surfaces, whose points are `wanted`.
Points region_rule(const Brick& brick, int dimension, std::span<const Surface* const> surfaces,
                   const RuleOrder& order, const std::function<bool(const Vector3&)>& wanted);

/// Of a domain's shape alone, or 1 without one. The accuracy is relative to the volume of its bounds.
double shape_volume(const Domain& domain, double accuracy);

/// A model without equations on the first coordinates of a domain, which must hold its shape. Its
/// `Arrangement` is that of the boundary alone.
Model bare_model(const Domain& domain, int dimension);

}  // namespace jetspan::detail

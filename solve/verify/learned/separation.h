#pragma once

#include <optional>

#include "solve/discrete/learned/approximation.h"
#include "solve/discrete/learned/context.h"

namespace jetspan::detail::learned {

/// Separation of variables on a box. Along each line through the centre, one unknown's equation and
/// conditions, linearised at `about`, have eigenfunctions. This is the product of one for each axis whose
/// eigenvalues come nearest to cancelling. It is a free function if the operator separates and resonates.
/// With time it is the product of the longest waves. Axes without conditions have the factor 1.
Feature nearest_mode(Context& context, const Approximation& about, int unknown);

}  // namespace jetspan::detail::learned

#pragma once

#include <optional>

#include "solve/discrete/learned/approximation.h"
#include "solve/discrete/learned/context.h"
#include "solve/solution/result.h"

namespace jetspan::detail::learned {

/// Fails if, linearised at the approximation, the equations lack a condition on some part of the boundary or
/// in time, or diffuse backwards. A smooth layer would pick one of the many solutions, and so would a richer
/// one.
std::optional<Failure> test_conditions(Context& context, const Approximation& approximation);

}  // namespace jetspan::detail::learned

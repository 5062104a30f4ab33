#pragma once

// A small residual means a small error only if no function is nearly free. The gain of a function v is
// |v| / |L v|: its root mean square, relative to the unknowns' scales, over its linearised residual.

#include "solve/discrete/learned/approximation.h"
#include "solve/discrete/learned/context.h"

namespace jetspan::detail::learned {

/// The largest gain among the approximation's own terms and the polynomials of a low degree.
double gain_of_terms(Context& context, const Approximation& approximation);

/// The largest gain among the functions that resonate on a box or a ball, whatever the data excite.
double gain_of_modes(Context& context, const Approximation& approximation);

}  // namespace jetspan::detail::learned

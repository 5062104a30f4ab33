#pragma once

#include "solve/discrete/learned/draw.h"

namespace jetspan::detail::learned {

/// High degrees and products are large on little of the domain, so a fit at random points can be far off
/// there. While fresh points show that, the worst of them join `samples`, and the approximation is fitted
/// again. The context keeps the latest of them for later fits.
void refit_at_hard_points(Context& context, std::vector<Sample> samples, Approximation& approximation);

}  // namespace jetspan::detail::learned

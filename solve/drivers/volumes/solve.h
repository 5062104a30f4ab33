#pragma once

#include "solve/adapt/sharp_limit.h"

namespace jetspan::detail::volumes {

/// Thrown if a problem is not for finite volumes.
struct Unfit {};

/// The entropy solution of a conservation law on a box, by marches on finer and finer cells. Nothing if it
/// gives way. Throws Unfit, and Interrupted if there is nothing to show.
std::optional<Result> solve(Budget& budget, const Model& model, const std::vector<double>& parameters,
                            IfSmooth if_smooth);

}  // namespace jetspan::detail::volumes

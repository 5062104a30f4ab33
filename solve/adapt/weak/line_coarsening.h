#pragma once

#include "solve/adapt/weak/indicators.h"

namespace jetspan::detail::weak {

/// Joins runs of patches on a line, and lowers degrees down to the usual one, wherever the projection of the
/// state then misses it by less than `allowed`. Nothing joins across a pinned face. A moving mesh squeezes
/// and sheds patches of all widths, for which no prediction from their last coefficients holds.
std::vector<PlannedPatch> plan_line_coarsening(const System& system, const Vector& state,
                                               const Indicators& indicators, const std::set<double>& pinned,
                                               int usual_degree, double allowed);

}  // namespace jetspan::detail::weak

#pragma once

#include "solve/adapt/strategy.h"
#include "solve/solution/budget.h"

namespace jetspan::detail {

/// Thrown by a run that is not worth finishing, with the estimate that it was heading for.
struct FallsShort {
  double estimate = 0;
};

/// Runs a strategy at tighter and tighter targets until the estimated error is within `tolerance`, refinement
/// no longer pays, or time or memory is spent. It returns the best result, with a failure unless it
/// converged.
Result converge(Budget& budget, const Model& model, Strategy& strategy, double tolerance);

}  // namespace jetspan::detail

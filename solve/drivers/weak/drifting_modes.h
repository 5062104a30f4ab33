#pragma once

#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail::weak {

/// The modes of an operator whose drift makes them span many decades. Rounding then moves its eigenvalues by
/// as many, so it is solved for the modes over an exponential. Nothing if the problem has no such drift, or
/// this fails.
std::optional<Result> solve_drifting_modes(Budget& budget, const Model& model);

}  // namespace jetspan::detail::weak

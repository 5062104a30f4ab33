#pragma once

#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail {

/// Whether each condition holds in its own units, as nearly as the tolerance asks.
bool conditions_met(const Result& result, double tolerance);

/// The estimate alone is not enough: two solves can agree on a compromise between conditions that clash, or
/// both step over a layer that neither resolves.
bool has_converged(const Result& result, double tolerance);

/// Why a solve ended short of its tolerance.
enum class Stop { rounding, no_gain, too_dear, time, memory, clash };

/// The status and the message of a result at which the solve stopped.
Failure explain(const Budget& budget, const Model& model, const Result& result, double tolerance, Stop stop);

Failure lack_of_balance();

/// For an unknown whose error stays while all others meet the tolerance.
Failure lack_of_norm(const Model& model, int unknown);

}  // namespace jetspan::detail

#pragma once

#include "core/problem/compile.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

/// Solves to a tolerance, from the solution of a problem nearby if there is one.
using SolveTo = std::function<Outcome(double tolerance, const Mode* start)>;

/// Solves to tighter and tighter tolerances until the outputs meet the options' own, and puts them in the
/// summary.
Outcome solve_for_outputs(const Compiled& problem, const Options& options, const SolveTo& solve,
                          const Mode* start);

/// Their values, with no estimate of the error.
std::vector<OutputValue> outputs_of(const Compiled& problem, const Mode& mode, int threads);

}  // namespace jetspan::detail

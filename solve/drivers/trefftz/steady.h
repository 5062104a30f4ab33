#pragma once

#include "solve/forms/trefftz/operator.h"
#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail::trefftz {

/// In the summary.
constexpr const char* basis_name = "multipoles";

/// Solves on the equation's own layer. It ends with a failure as soon as patches would be quicker; in an open
/// domain, which has no other way, it goes on to the limits. Throws Declined if it has nothing to show.
Result solve_steady(Budget& budget, const Model& model);

}  // namespace jetspan::detail::trefftz

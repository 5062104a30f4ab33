#pragma once

#include "core/problem/compile.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

/// Throws InputError if the equations or the conditions read a table outside its range. Without a mode, only
/// arguments that are formulas count. `uncertainty` is the mode's relative error, by which it may overshoot.
void check_table_ranges(const Compiled& problem, const Mode* mode, double uncertainty);

}  // namespace jetspan::detail

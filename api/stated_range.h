#pragma once

#include "io/solution_file.h"

namespace jetspan::detail {

/// A box round a solution, in the stated coordinates. It holds all that a moving range covers, and of an
/// infinite one the part in which the unknowns change.
Box stated_bounds(const Solved& solved);

}  // namespace jetspan::detail

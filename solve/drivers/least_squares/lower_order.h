#pragma once

// On a patch of width h, the third derivative of a function of size 1 is known only to about 1e-16 / h^3. So
// a beam cannot have a narrow load or notch, unless its curvature is an unknown of its own.

#include <optional>

#include "solve/solution/result.h"

namespace jetspan::detail::least_squares {

/// For a model of one coordinate and of an order above two, the same problem with the second derivative of
/// each such unknown as a further one. Otherwise nothing.
std::optional<Model> with_lower_order(Model model);

/// Takes those further unknowns out of a result.
void keep_first_unknowns(int count, Result& result);

}  // namespace jetspan::detail::least_squares

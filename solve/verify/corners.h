#pragma once

// At a corner, a problem may have several solutions that differ only in how singular they are, and refinement
// may tend to another than the one that is meant. A field with a given divergence on an L is one.

#include "solve/solution/result.h"

namespace jetspan::detail {

/// A condition that gives the divergence or the curl on the boundary is a Dirichlet condition for
/// that quantity. This fails if the quantity nevertheless grows without bound towards a re-entrant corner.
std::optional<Failure> test_corners(const Model& model, const Mode& mode, double tolerance);

}  // namespace jetspan::detail

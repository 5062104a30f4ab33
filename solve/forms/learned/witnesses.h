#pragma once

#include <optional>

#include "core/model.h"
#include "solve/solution/budget.h"

namespace jetspan::detail::learned {

/// Points of a locus, or of the interior, at which some given part of the expressions is far outside the
/// range that random points see. Bounds by intervals lead to them. Throws Interrupted.
Points find_witnesses(Budget& budget, const Model& model, std::span<const NodeId> outputs,
                      const std::optional<Locus>& locus);

}  // namespace jetspan::detail::learned

#pragma once

#include "core/domain.h"
#include "core/geometry/arc.h"

namespace jetspan::detail {

/// The loops that run anticlockwise.
int count_outer_loops(std::span<const Arc> outline);

inline bool has_runs(std::span<const Arc> outline) {
  return std::ranges::any_of(outline, [](const Arc& arc) { return !arc.joints().empty(); });
}

/// Whether the domain falls into pieces. In the plane that is exact. In space it is true if the bounds of the
/// shapes that are joined do not hang together, or if one of them has several bodies.
bool may_be_several_bodies(const Domain& domain);

}  // namespace jetspan::detail

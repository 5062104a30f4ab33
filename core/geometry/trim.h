#pragma once

#include "core/geometry/primitive.h"

namespace jetspan::detail {

/// The outline of a shape in the plane: its basic shapes' arcs, cut where they meet, and kept where the shape
/// lies on one side only. An edge that two of them share is kept once, under both names.
Outline trimmed_outline(const Shape& shape, const Vector2& tolerance);

/// Each end of one arc that lies on the other, and each place where they cross.
std::vector<Vector2> meeting_points(const Arc& a, const Arc& b, const Vector2& tolerance);

}  // namespace jetspan::detail

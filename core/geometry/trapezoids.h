#pragma once

// The part of a box that lies inside an outline, as trapezoids with upright sides and curved floors and
// roofs.

#include <cmath>

#include "core/geometry/arc_index.h"

namespace jetspan::detail {

/// The part of an arc between two of its points.
struct Stretch {
  const Arc* arc = nullptr;
  Knot from, to;

  double extent(int axis) const { return std::abs(to.point[axis] - from.point[axis]); }
};

/// The part of the arc in the box. Nothing if it merely touches the box, or runs along a face with the region
/// on the far side.
std::optional<Stretch> clip_arc(const Arc& arc, const Box& box, const Vector2& tolerance);

struct Trapezoid {
  Interval x, y;  ///< `y` is the box's range.
  /// Null where the box's face takes its place.
  const Arc *floor = nullptr, *roof = nullptr;

  /// The range of y at one x.
  Interval section(double at) const;
  Box bounds() const;
};

/// The trapezoids of each connected part.
std::vector<std::vector<Trapezoid>> connected_parts(const ArcIndex& outline, const Box& box,
                                                    const Vector2& tolerance);

/// The area, to about a per cent.
double rough_area(const Trapezoid& trapezoid);

/// Appends a rule that converges geometrically, with `counts` points along each axis of `box`, or more.
void add_quadrature(const Trapezoid& trapezoid, const Box& box, std::span<const int> counts,
                    const Vector2& tolerance, Points& points);

}  // namespace jetspan::detail

#pragma once

// Questions about one triangle.

#include <optional>

#include "core/geometry/brick.h"

namespace jetspan::detail {

using Segment = std::array<Vector3, 2>;

/// Side k runs from corner k to the next.
struct Facet {
  std::array<Vector3, 3> corners{};

  Brick bounds() const;
  Vector3 center() const { return 1.0 / 3 * (corners[0] + corners[1] + corners[2]); }
  /// Twice its area, times the normal about which it runs anticlockwise.
  Vector3 area() const { return cross(corners[1] - corners[0], corners[2] - corners[0]); }
  Segment side(int k) const { return {corners[k], corners[(k + 1) % 3]}; }

  /// Where the line through `point` along `axis` passes through it. Of two facets on either side of an edge,
  /// exactly one has a line through that edge.
  std::optional<double> crossing(const Vector3& point, int axis) const;
  /// Whether a segment passes through it, by more than `margin` at its ends and at the facet's sides.
  bool is_pierced_by(const Segment& segment, double margin) const;
  double distance_to(const Vector3& point) const;
  /// What it shares with a plane, if that is a segment. A corner within `rounding` lies in the plane.
  std::optional<Segment> section(const Plane& plane, double rounding) const;
  /// The bounds of its part of a brick.
  std::optional<Brick> reach(const Brick& brick) const;
};

/// A segment's part of a brick.
std::optional<Segment> clipped(Segment segment, const Brick& brick);

}  // namespace jetspan::detail

#pragma once

#include "core/geometry/arc.h"
#include "core/geometry/box_tree.h"

namespace jetspan::detail {

/// A stretch of a line inside an outline, with the arcs at its ends.
struct Chord {
  Interval interval;
  const Arc* first = nullptr;
  const Arc* last = nullptr;
};

/// Answers questions about an outline from the arcs that are near. The outline must outlive it.
class ArcIndex {
 public:
  explicit ArcIndex(std::span<const Arc> outline);

  /// The arcs whose bounds come within `tolerance` of a box, in their order.
  std::vector<const Arc*> touching(const Brick& box, const Vector2& tolerance = {}) const;
  /// An arc within `tolerance` of the point along both axes, or null.
  const Arc* near(const Vector2& point, const Vector2& tolerance) const;
  /// The chords of the line along axis `along` whose other coordinate is `value`. A line through a vertex, or
  /// along an edge, is the limit of those on the side of `nudge`, a signed tolerance.
  std::vector<Chord> chords(int along, double value, double nudge = 0) const;
  /// Whether the outline runs round a point, anticlockwise.
  bool encloses(const Vector2& point) const;

 private:
  std::span<const Arc> outline_;
  BoxTree tree_;
};

}  // namespace jetspan::detail

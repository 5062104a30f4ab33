#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/geometry/brick.h"
#include "core/shape.h"

namespace jetspan::detail {

/// A point of a path, with its parameter.
struct Knot {
  double s = 0;
  Vector2 point{};
};

/// A smooth stretch of a path along which x and y are both monotone, so that a line along an axis crosses it
/// at most once and its ends span its bounding box. The region that it bounds lies on its left.
class Arc {
 public:
  /// The ends' points may differ from the path's by rounding: neighbours share them exactly.
  Arc(std::shared_ptr<const CurveFunction> path, const Knot& from, const Knot& to, bool straight = false);
  static Arc segment(const Vector2& from, const Vector2& to);
  /// Many segments, which turn only a little from one to the next, as one arc.
  static Arc run(std::vector<Vector2> joints);

  const Knot& from() const { return knots_.front(); }
  const Knot& to() const { return knots_.back(); }
  double lo(int axis) const { return lo_[axis]; }
  double hi(int axis) const { return hi_[axis]; }
  bool flat(int axis) const { return lo_[axis] == hi_[axis]; }
  bool rises(int axis) const { return to().point[axis] > from().point[axis]; }
  bool straight() const { return straight_ || flat(0) || flat(1); }
  bool same_path(const Arc& other) const { return path_ == other.path_; }
  const std::shared_ptr<const CurveFunction>& path() const { return path_; }
  Brick bounds() const { return {in_space(lo_), in_space(hi_)}; }
  /// The ends of the segments of a run. Any other arc has none.
  std::span<const Vector2> joints() const { return joints_ ? *joints_ : std::span<const Vector2>(); }
  /// Those that are further than `margin` inside the first two ranges of a box.
  std::span<const Vector2> joints_in(const Brick& box, double margin) const;

  Vector2 point(double s) const;
  /// The derivative with respect to s.
  Vector2 velocity(double s) const;
  /// The unit normal that points to the right, out of the region.
  Vector2 normal(double s) const;
  /// The same at a point on the arc or near it.
  Vector2 normal_near(const Vector2& point) const;
  /// Whether it meets the first two ranges of a closed box.
  bool passes(const Brick& box) const;
  /// Where coordinate `axis` has this value, or else the nearer end.
  Knot where(int axis, double value) const;
  /// Whether the arc passes below a point whose x is within its range.
  bool is_below(const Vector2& point) const;
  /// A knot of the arc within `tolerance` of the point along both axes, if there is one.
  std::optional<Knot> near(const Vector2& point, const Vector2& tolerance) const;
  /// The same path between other ends, in either direction.
  Arc between(const Knot& from, const Knot& to) const;

  PartNames parts;

 private:
  /// The first knot at or past the value, but never the first of all.
  std::vector<Knot>::const_iterator bracket(int axis, double value) const;

  std::shared_ptr<const CurveFunction> path_;
  std::shared_ptr<const std::vector<Vector2>> joints_;
  std::vector<Knot> knots_;  ///< A table that answers most questions without a call of the path.
  Vector2 lo_{}, hi_{};
  bool straight_ = false;
};

/// Closed loops of arcs.
using Outline = std::vector<Arc>;

/// A vertex at which the direction jumps, or a curve gives way to another path, since the curvature then
/// jumps, or one part of a boundary to another.
struct Corner {
  Vector2 point{};
  double turn = 0;  ///< The angle, positive to the left: it is negative at a re-entrant corner.
};
std::vector<Corner> outline_corners(std::span<const Arc> outline);

Box outline_bounds(std::span<const Arc> outline);

/// The integral of x^power over what closed loops enclose, for the power 0 or 1.
double moment_of(std::span<const Arc> outline, int power);

/// Makes a run of each long row of sloping segments that stands for a curve, so that it costs no more than
/// one.
void join_runs(Outline& outline);

/// Makes the ends' coordinates that agree to within `tolerance` equal, and drops arcs that this closes up.
void weld(Outline& outline, const Vector2& tolerance);

}  // namespace jetspan::detail

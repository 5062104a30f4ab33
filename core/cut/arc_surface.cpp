#include "core/cut/surface.h"
#include "core/geometry/circle.h"

namespace jetspan::detail {
namespace {

class ArcSurface final : public Surface {
 public:
  ArcSurface(const Arc& arc, const Brick& box) : arc_(arc) {
    role = Role::outline;
    axes = 3;
    parts = arc.parts;
    bounds = core = box;
    for (const int axis : {0, 1}) {
      bounds.lo[axis] = arc.lo(axis);
      bounds.hi[axis] = arc.hi(axis);
    }
    if (arc.straight()) return;
    rounding = std::max(bounds.rounding(0), bounds.rounding(1));
    find_core();
    circle_ = circle_of(arc);
  }

  bool may_cross(const Brick& brick) const override {
    if ((brick.free_axes() & axes) == 0) return false;
    for (const int axis : {0, 1}) {
      const double slack = margin(brick, axis);
      if (brick.flat(axis)) {  // An arc that ends on a face divides it.
        const double at = brick.lo[axis];
        return arc_.lo(axis) - slack <= at && at <= arc_.hi(axis) + slack &&
               brick.is_divided_by({1 - axis, across(axis, at)}, margin(brick, 1 - axis));
      }
    }
    for (const int axis : {0, 1}) {
      const double slack = margin(brick, axis);
      if (arc_.hi(axis) <= brick.lo[axis] + slack || arc_.lo(axis) >= brick.hi[axis] - slack) return false;
    }
    const auto [lowest, highest] = std::minmax({across(0, brick.lo[0]), across(0, brick.hi[0])});
    return lowest < brick.hi[1] - margin(brick, 1) && highest > brick.lo[1] + margin(brick, 1);
  }

  void add_crossings(const Vector3& point, int axis, Interval range,
                     std::vector<double>& places) const override {
    if (axis == 2) return;
    const int other = 1 - axis;
    // Beside a tangent, rounding across the line would move the crossing by its square root.
    double value = point[other];
    for (const double end : {arc_.lo(other), arc_.hi(other)})
      if (std::abs(value - end) <= std::max(rounding, geometric_rounding * std::abs(end))) value = end;
    if (value < arc_.lo(other) || value > arc_.hi(other)) return;
    const double place = across(other, value);
    if (range.lo <= place && place <= range.hi) places.push_back(place);
  }

  bool is_above(const Vector3& point) const override {
    if (point[0] < arc_.lo(0) || point[0] > arc_.hi(0))
      return (point[0] < arc_.lo(0)) == (arc_.rises(0) == arc_.rises(1));
    return arc_.straight() || circle_ ? across(0, point[0]) < point[1] : arc_.is_below({point[0], point[1]});
  }

  // The coordinate that changes faster there gives the more accurate parameter.
  Vector3 normal(const Vector3& point) const override {
    Vector2 found = normal_where(0, point[0]);
    if (!arc_.straight() && std::abs(found[1]) < 0.3) found = normal_where(1, point[1]);
    return {found[0], found[1], 0};
  }

  std::optional<Plane> knot(const Brick& brick) const override {
    for (const Knot& end : {arc_.from(), arc_.to()})
      if (brick.is_divided_by({0, end.point[0]}, margin(brick, 0)) &&
          brick.is_divided_by({1, end.point[1]}, margin(brick, 1)))
        return Plane{0, end.point[0]};
    return std::nullopt;
  }

  bool is_monotone(const Brick& /*brick*/) const override { return true; }

  std::optional<Creases> creases(const Brick& brick, std::span<const int> order,
                                 double most_pieces) const override {
    if (arc_.joints().empty() || brick.flat(0) || brick.flat(1)) return std::nullopt;
    const std::span<const Vector2> joints = arc_.joints_in(brick, rounding);
    Creases found{.is_rough = static_cast<double>(joints.size()) > most_pieces};
    for (const Vector2& joint : found.is_rough ? joints.first(0) : joints)
      if (order[0] == 2)
        found.lines.push_back({{{joint[0], joint[1], brick.lo[2]}, {joint[0], joint[1], brick.hi[2]}}});
      else
        found.stops.push_back(in_space(joint));
    return found;
  }

 private:
  double margin(const Brick& brick, int axis) const { return std::max(rounding, brick.rounding(axis)); }

  /// The other coordinate where coordinate `axis` has this value, or that of the nearer end. A segment is
  /// measured from that end, so that patches far smaller than it still fit round its corners.
  double across(int axis, double value) const {
    if (circle_ && arc_.lo(axis) < value && value < arc_.hi(axis)) {
      const double offset = value - circle_->center[axis], middle = circle_->center[1 - axis];
      const double reach = std::sqrt(std::max(0.0, (circle_->radius - offset) * (circle_->radius + offset)));
      const double lo = arc_.lo(1 - axis), hi = arc_.hi(1 - axis);
      return std::clamp(middle + std::copysign(reach, lo + hi - 2 * middle), lo, hi);
    }
    if (!arc_.straight()) return arc_.where(axis, value).point[1 - axis];
    value = std::clamp(value, arc_.lo(axis), arc_.hi(axis));
    Vector2 near = arc_.from().point, far = arc_.to().point;
    if (std::abs(value - far[axis]) < std::abs(value - near[axis])) std::swap(near, far);
    return near[1 - axis] +
           (value - near[axis]) / (far[axis] - near[axis]) * (far[1 - axis] - near[1 - axis]);
  }

  Vector2 normal_where(int axis, double value) const {
    if (!circle_) return arc_.normal(arc_.straight() ? arc_.from().s : arc_.where(axis, value).s);
    Vector2 found{};
    found[axis] = std::clamp(value, arc_.lo(axis), arc_.hi(axis));
    found[1 - axis] = across(axis, value);
    for (const int k : {0, 1}) found[k] = (found[k] - circle_->center[k]) / circle_->radius;
    return found;
  }

  // The core of an arc that turns far is where the normals at its ends meet.
  void find_core() {
    const Vector2 &a = arc_.from().point, &b = arc_.to().point;
    const Vector2 m = arc_.normal(arc_.from().s), n = arc_.normal(arc_.to().s);
    const double sine = m[0] * n[1] - m[1] * n[0];
    if (std::abs(sine) < 0.5) return;
    const double step = ((b[0] - a[0]) * n[1] - (b[1] - a[1]) * n[0]) / sine;
    for (const int axis : {0, 1}) {
      double center = a[axis] + step * m[axis];
      for (const double end : {a[axis], b[axis]})
        if (std::abs(center - end) < 1e-6 * std::abs(step)) center = end;
      core.lo[axis] = core.hi[axis] = center;
    }
    radius = std::max(bounds.width(0), bounds.width(1));
  }

  const Arc& arc_;
  /// An arc of one is crossed in closed form, where any other curve takes Newton's method.
  std::optional<Circle> circle_;
};

}  // namespace

std::unique_ptr<Surface> arc_surface(const Arc& arc, const Brick& bounds) {
  return std::make_unique<ArcSurface>(arc, bounds);
}

}  // namespace jetspan::detail

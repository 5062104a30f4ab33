#include "core/geometry/facet.h"

#include <utility>

namespace jetspan::detail {
namespace {

/// The same from either end.
Vector3 point_in(const Plane& plane, Vector3 a, Vector3 b) {
  if (b < a) std::swap(a, b);
  const double share = (plane.position - a[plane.axis]) / (b[plane.axis] - a[plane.axis]);
  return moved(a + share * (b - a), plane.axis, plane.position);
}

}  // namespace

Brick Facet::bounds() const {
  Brick box{corners[0], corners[0]};
  box.enclose(corners[1]);
  box.enclose(corners[2]);
  return box;
}

// Each side is taken in one direction for both of its facets, so that they round alike. A line through it is
// moved by (epsilon, epsilon^2).
std::optional<double> Facet::crossing(const Vector3& point, int axis) const {
  const int u = (axis + 1) % 3, v = (axis + 2) % 3;
  double total = 0, moment = 0;
  int lefts = 0;
  for (int k = 0; k < 3; ++k) {
    Vector2 a{corners[k][u], corners[k][v]}, b{corners[(k + 1) % 3][u], corners[(k + 1) % 3][v]};
    if (a == b) return std::nullopt;
    const bool is_turned = b < a;
    if (is_turned) std::swap(a, b);
    const double weight = wedge(a - Vector2{point[u], point[v]}, b - Vector2{point[u], point[v]});
    lefts += (weight != 0 ? weight > 0 : a[1] >= b[1]) != is_turned ? 1 : 0;
    total += std::abs(weight);
    moment += std::abs(weight) * (corners[(k + 2) % 3][axis] - corners[0][axis]);
  }
  if (lefts % 3 != 0) return std::nullopt;
  return corners[0][axis] + (total > 0 ? moment / total : 0);
}

bool Facet::is_pierced_by(const Segment& segment, double margin) const {
  const Vector3 normal = normalized(area());
  const double from = dot(segment[0] - corners[0], normal), to = dot(segment[1] - corners[0], normal);
  if (!(std::min(from, to) < -margin && std::max(from, to) > margin)) return false;
  const Vector3 point = segment[0] + from / (from - to) * (segment[1] - segment[0]);
  return std::ranges::all_of(all_axes, [&](int k) {
    const Vector3 along = corners[(k + 1) % 3] - corners[k];
    return dot(cross(along, point - corners[k]), normal) > (margin > 0 ? margin * length(along) : 0);
  });
}

double Facet::distance_to(const Vector3& point) const {
  const Vector3 normal = normalized(area());
  double nearest = INFINITY;
  for (int k = 0; k < 3; ++k) {
    const Vector3 along = corners[(k + 1) % 3] - corners[k], offset = point - corners[k];
    if (dot(cross(along, offset), normal) > 0) continue;
    nearest = std::min(nearest,
                       length(offset - std::clamp(dot(offset, along) / dot(along, along), 0.0, 1.0) * along));
  }
  return std::isinf(nearest) ? std::abs(dot(point - corners[0], normal)) : nearest;
}

std::optional<Segment> Facet::section(const Plane& plane, double rounding) const {
  const auto side_of = [&](const Vector3& corner) {
    const double height = corner[plane.axis] - plane.position;
    return std::abs(height) <= rounding ? 0 : height > 0 ? 1 : -1;
  };
  std::array<Vector3, 3> found{};
  int count = 0;
  for (int k = 0; k < 3; ++k) {
    const auto [a, b] = side(k);
    if (side_of(a) == 0) found[count++] = moved(a, plane.axis, plane.position);
    if (side_of(a) * side_of(b) < 0) found[count++] = point_in(plane, a, b);
  }
  return count == 2 ? std::optional(Segment{found[0], found[1]}) : std::nullopt;
}

// Sutherland and Hodgman's clipping, by one face after another.
std::optional<Brick> Facet::reach(const Brick& brick) const {
  const Brick whole = bounds();
  std::array<Vector3, 16> polygon{corners[0], corners[1], corners[2]}, last{};
  int count = 3;
  for (const int axis : all_axes)
    for (const int side : {-1, 1}) {
      const Plane plane{axis, side < 0 ? brick.lo[axis] : brick.hi[axis]};
      if (side * ((side < 0 ? whole.lo : whole.hi)[axis] - plane.position) <= 0) continue;
      last = polygon;
      for (int k = 0, size = std::exchange(count, 0); k < size && count + 2 <= std::ssize(polygon); ++k) {
        const Vector3 &a = last[k], &b = last[(k + 1) % size];
        const double from = side * (a[axis] - plane.position), to = side * (b[axis] - plane.position);
        if (from <= 0) polygon[count++] = a;
        if (std::min(from, to) < 0 && std::max(from, to) > 0) polygon[count++] = point_in(plane, a, b);
      }
      if (count == 0) return std::nullopt;
    }
  Brick box{polygon[0], polygon[0]};
  for (int k = 1; k < count; ++k) box.enclose(polygon[k]);
  return box;
}

std::optional<Segment> clipped(Segment segment, const Brick& brick) {
  for (const int axis : all_axes) {
    const auto [least, most] = std::minmax({segment[0][axis], segment[1][axis]});
    if (most < brick.lo[axis] || least > brick.hi[axis]) return std::nullopt;
    const Segment whole = segment;
    for (Vector3& end : segment)
      if (const double inside = std::clamp(end[axis], brick.lo[axis], brick.hi[axis]); inside != end[axis])
        end = point_in({axis, inside}, whole[0], whole[1]);
  }
  return segment;
}

}  // namespace jetspan::detail

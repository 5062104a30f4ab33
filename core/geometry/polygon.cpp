#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/geometry/drawing.h"
#include "core/geometry/primitive.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

// The side of the line from a to b on which c lies: 1 on the left, -1 on the right, 0 if rounding hides it.
int side_of(const Vector2& a, const Vector2& b, const Vector2& c) {
  const double left = (b[0] - a[0]) * (c[1] - a[1]), right = (b[1] - a[1]) * (c[0] - a[0]);
  if (std::abs(left - right) <= 1e-10 * (std::abs(left) + std::abs(right))) return 0;
  return left > right ? 1 : -1;
}

bool sides_cross(const Vector2& a, const Vector2& b, const Vector2& c, const Vector2& d) {
  for (int axis = 0; axis < 2; ++axis)
    if (std::max(a[axis], b[axis]) < std::min(c[axis], d[axis]) ||
        std::max(c[axis], d[axis]) < std::min(a[axis], b[axis]))
      return false;
  return side_of(a, b, c) * side_of(a, b, d) < 0 && side_of(c, d, a) * side_of(c, d, b) < 0;
}

struct Side {
  Vector2 from, to;
  double left = 0, right = 0;
};

// In order of their left ends, so that a sweep meets only those that are near each other.
std::vector<Side> sorted_sides(const std::vector<Vector2>& corners) {
  std::vector<Side> sides;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Vector2 &a = corners[i], &b = corners[(i + 1) % corners.size()];
    sides.push_back({a, b, std::min(a[0], b[0]), std::max(a[0], b[0])});
  }
  std::ranges::stable_sort(sides, {}, &Side::left);
  return sides;
}

// A path that crosses itself at a corner, or runs round twice, has no two sides that cross. But then a line
// meets it twice in a row in the same direction, or first in the wrong one.
std::optional<Vector2> wrongly_wound_point(const std::vector<Side>& sides, bool anticlockwise) {
  std::vector<double> places;
  places.reserve(sides.size());
  for (const Side& side : sides) places.push_back(side.from[0]);
  std::sort(places.begin(), places.end());
  const double tolerance = 1e-9 * (places.back() - places.front());
  std::vector<Side> met;
  auto next = sides.begin();
  for (std::size_t place = 1; place < places.size(); ++place) {
    if (places[place] - places[place - 1] <= tolerance) continue;
    const double x = 0.5 * (places[place - 1] + places[place]);
    std::vector<std::pair<double, int>> crossings;
    for (; next != sides.end() && next->left < x; ++next) met.push_back(*next);
    std::erase_if(met, [&](const Side& side) { return side.right < x; });
    for (const auto& [a, b, left, right] : met)
      crossings.emplace_back(std::lerp(a[1], b[1], (x - a[0]) / (b[0] - a[0])),
                             (a[0] < x) == anticlockwise ? 1 : -1);
    std::sort(crossings.begin(), crossings.end());
    int winding = 0;
    for (std::size_t i = 0; i + 1 < crossings.size(); ++i) {
      winding += crossings[i].second;
      if ((winding < 0 || winding > 1) && crossings[i + 1].first - crossings[i].first > tolerance)
        return Vector2{x, crossings[i].first};
    }
  }
  return std::nullopt;
}

/// A fillet of radius r takes r tan(turn / 2) from each side of its corner.
Drawing rounded(const std::vector<Vector2>& corners, const std::vector<double>& radii) {
  const std::size_t count = corners.size();
  const auto side = [&](std::size_t k) { return corners[(k + 1) % count] - corners[k % count]; };
  const auto turn = [&](std::size_t k) { return turn_between(side(k + count - 1), side(k)); };
  const auto taken = [&](std::size_t k) { return radii[k % count] * std::tan(std::abs(turn(k)) / 2); };
  const auto step = [&](std::size_t k, double length) { return length / distance(side(k), {}) * side(k); };
  Drawing drawing;
  for (std::size_t k = 0; k < count; ++k) {
    const Vector2 &corner = corners[k], &next = corners[(k + 1) % count];
    if (!(radii[k] >= 0))
      throw InputError(fmt::format("the fillet is {}; it must not be negative", radii[k]));
    if (!(taken(k) + taken(k + 1) <= (1 + 1e-12) * distance(corner, next)))
      throw InputError(fmt::format(
          "the fillets do not fit on the side from ({:.6g}, {:.6g}) to ({:.6g}, {:.6g}): they take {:.6g} of "
          "its length {:.6g}",
          corner[0], corner[1], next[0], next[1], taken(k) + taken(k + 1), distance(corner, next)));
    const Vector2 start = corner + step(k, taken(k));
    drawing.strokes.push_back(Stroke::bend(corner - step(k + count - 1, taken(k)), start, turn(k)));
    drawing.strokes.push_back(Stroke::segment(start, next - step(k, taken(k + 1))));
  }
  return drawing;
}

}  // namespace

bool runs_anticlockwise(const std::vector<Vector2>& corners, const std::string& what) {
  const auto refuse = [&](const Vector2& place) {
    throw InputError(
        fmt::format("the {} crosses itself near ({:.4g}, {:.4g}); it must run once round its region", what,
                    place[0], place[1]));
  };
  const std::vector<Side> sides = sorted_sides(corners);
  for (auto side = sides.begin(); side != sides.end(); ++side)
    for (auto other = side + 1; other != sides.end() && other->left <= side->right; ++other)
      if (sides_cross(side->from, side->to, other->from, other->to))
        refuse({0.5 * (side->from[0] + side->to[0]), 0.5 * (side->from[1] + side->to[1])});
  const std::size_t count = corners.size();
  double area = 0, terms = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Vector2 &a = corners[i], &b = corners[(i + 1) % count];
    const double left = (a[0] - corners[0][0]) * (b[1] - corners[0][1]);
    const double right = (a[1] - corners[0][1]) * (b[0] - corners[0][0]);
    area += left - right;
    terms += std::abs(left) + std::abs(right);
  }
  if (const auto place = wrongly_wound_point(sides, area > 0)) refuse(*place);
  if (std::abs(area) <= 4 * geometric_rounding * terms)
    throw InputError(fmt::format("the {} encloses no area", what));
  return area > 0;
}

ShapePtr polygon_shape(std::string name, std::vector<Vector2> corners, std::vector<double> fillets) {
  if (std::ssize(corners) > max_strokes)
    throw InputError(fmt::format("the polygon has {} points; the limit is {}", corners.size(), max_strokes));
  for (const Vector2& corner : corners) require_finite(corner, "a point of the polygon");
  fillets.resize(corners.size());
  std::size_t count = 0;
  for (std::size_t k = 0; k < corners.size(); ++k)
    if (count == 0 || corners[k] != corners[count - 1]) {
      fillets[count] = fillets[k];
      corners[count++] = corners[k];
    }
  if (count > 1 && corners.front() == corners[count - 1]) --count;
  corners.resize(count);
  fillets.resize(count);
  if (count < 3)
    throw InputError(fmt::format("the polygon has {} different points; it needs at least 3", count));
  if (!runs_anticlockwise(corners, "polygon")) {
    std::reverse(corners.begin(), corners.end());
    std::reverse(fillets.begin(), fillets.end());
  }
  if (std::ranges::any_of(fillets, [](double radius) { return radius != 0; }))
    return drawing_shape(std::move(name), rounded(corners, fillets));

  Outline outline;
  for (std::size_t i = 0; i < count; ++i)
    outline.push_back(Arc::segment(corners[i], corners[(i + 1) % count]));
  return basic_shape(std::move(name), std::move(outline));
}

}  // namespace jetspan::detail

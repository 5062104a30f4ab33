// Charts of the planes, spheres and cylinders of a solid.

#include <numbers>

#include "core/cut/quadric_zeros.h"
#include "solve/forms/trefftz/policy.h"
#include "solve/mesh/trefftz/side.h"

namespace jetspan::detail::trefftz {
namespace {

using std::numbers::pi;

Spot spot_of(const Vector3& point, const Vector3& along_u, const Vector3& along_v) {
  const Vector3 normal = cross(along_u, along_v);
  return {point, normalized(normal), length(normal)};
}

auto parallelogram(const Vector3& corner, const Vector3& a, const Vector3& b) {
  return [=](double u, double v) { return spot_of(corner + u * a + v * b, a, b); };
}

Interval shadow(const Brick& brick, const Vector3& origin, const Vector3& direction) {
  Interval range{INFINITY, -INFINITY};
  for (unsigned corner = 0; corner < 8; ++corner) {
    const double along = dot(brick.corner(corner) - origin, direction);
    range = {std::min(range.lo, along), std::max(range.hi, along)};
  }
  return range;
}

void add_surface(const Surface& surface, const Brick& bounds, std::vector<Side>& sides) {
  if (surface.role == Surface::Role::mark) throw Declined{"a condition switches on a curve"};
  const PrincipalAxes shape(surface);
  const Side kind{.site = {.surfaces = {&surface}},
                  .may_bound = surface.role == Surface::Role::skin,
                  .may_divide = surface.role == Surface::Role::interface};
  const Brick extent = bounds.shared_with(surface.bounds);
  const std::array<Vector3, 3>& axes = shape.axes;
  const Interval last = shadow(extent, shape.center, axes[2]);
  const Vector3 start = shape.center + last.lo * axes[2], along = last.width() * axes[2];
  if (shape.rank == 0) {
    const Interval first = shadow(extent, shape.center, axes[1]);
    sides.emplace_back(kind).chart =
        parallelogram(start + first.lo * axes[1], first.width() * axes[1], along);
  }
  for (int quarter = 0; quarter < 4 && shape.rank == 2; ++quarter)
    sides.emplace_back(kind).chart = [=, a = shape.radius(0) * axes[0], b = shape.radius(1) * axes[1]](
                                         double u, double v) {
      const double cosine = std::cos((quarter + u) * pi / 2), sine = std::sin((quarter + u) * pi / 2);
      return spot_of(start + cosine * a + sine * b + v * along, pi / 2 * (cosine * b - sine * a), along);
    };
  // The faces of a cube, seen from its centre.
  for (int face = 0; face < 6 && shape.rank == 3; ++face)
    sides.emplace_back(kind).chart = [=](double u, double v) {
      const auto image = [&](const Vector3& y) {
        Vector3 sum{};
        for (const int k : all_axes)
          sum = sum + (face < 3 ? 1 : -1) * y[k] * shape.radius((face + k) % 3) * axes[(face + k) % 3];
        return sum;
      };
      const Vector3 flat{1, 2 * u - 1, 2 * v - 1}, direction = normalized(flat);
      const auto slope = [&](int k) {
        return image(2 / length(flat) * (moved({}, k, 1) - direction[k] * direction));
      };
      return spot_of(shape.center + image(direction), slope(1), slope(2));
    };
}

void add_plane(const Arrangement& arrangement, const Plane& plane, const Brick& face,
               std::vector<Side>& sides) {
  if (std::ssize(sides) > policy.most_sides) throw Declined{"the solid has too many faces"};
  if (const std::vector<Plane> across = arrangement.planes_in(face); !across.empty()) {
    for (const Brick& half : face.halves(across[across.size() / 2]))
      add_plane(arrangement, plane, half, sides);
    return;
  }
  const int a = (plane.axis + 1) % 3, b = (plane.axis + 2) % 3;
  sides.push_back({parallelogram(face.lo, moved({}, a, face.width(a)), moved({}, b, face.width(b))),
                   {plane},
                   true,
                   true});
}

}  // namespace

std::vector<Side> solid_sides(const Arrangement& arrangement, std::span<const Break> breaks) {
  const Brick& bounds = arrangement.bounds();
  std::vector<Plane> planes = arrangement.planes_in(bounds);
  for (const int axis : all_axes)
    planes.insert(planes.end(), {{axis, bounds.lo[axis]}, {axis, bounds.hi[axis]}});
  // The points of a curved surface do not follow such a plane, and could miss all of a cap or a band.
  for (const Break& plane : breaks)
    for (const Surface* surface : arrangement.surfaces_in(bounds))
      if (surface->may_cross(bounds.section({plane.axis, plane.position})) &&
          surface->bounds.is_divided_by({plane.axis, plane.position}, 0))
        throw Declined{"a condition or a material changes along a curved surface"};
  std::vector<Side> sides;
  for (const Plane& plane : planes) add_plane(arrangement, plane, bounds.section(plane), sides);
  for (const Surface* surface : arrangement.surfaces_in(bounds, true)) add_surface(*surface, bounds, sides);
  return sides;
}

}  // namespace jetspan::detail::trefftz

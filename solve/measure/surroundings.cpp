#include "solve/measure/surroundings.h"

#include "core/collocation.h"
#include "core/cut/extent_rule.h"
#include "core/geometry/region.h"

namespace jetspan::detail {
namespace {

/// Of the domain: a place so near to the boundary is on it, and likewise for a corner, which turns by so many
/// radians at least.
constexpr double normal_reach = 1e-7, corner_reach = 1e-4, least_turn = 0.01;
/// Of a cell: how far from a corner in the plane, and from an edge in space, its peak may be found. No smooth
/// surface turns by the last so near.
constexpr double corner_blur = 0.25, edge_blur = 0.03, edge_turn = 0.5;

/// Points of the boundary within a share of the domain's width.
Points boundary_near(const Model& model, std::span<const double> point, double share, int count) {
  Box around = model.domain.bounds();
  for (int axis = 0; axis < model.dimension(); ++axis) {
    const double reach = share * around.width(axis) + 100 * model.rounding(axis);
    std::tie(around.lo[axis], around.hi[axis]) = std::pair(point[axis] - reach, point[axis] + reach);
  }
  return locus_points(model, {}, around, std::vector(model.dimension(), count));
}

/// Two normals within a share of the domain point towards each other, by more than an angle.
bool has_dent(const Model& model, std::span<const double> point, double reach, double angle) {
  const Points near = boundary_near(model, point, reach, 3);
  const int dimension = model.dimension();
  for (Index i = 0; i < near.size(); ++i)
    for (Index j = 0; j < i; ++j) {
      double turn = 0, parting = 0;
      for (int axis = 0; axis < dimension; ++axis) {
        const double change = near.normals[i * dimension + axis] - near.normals[j * dimension + axis];
        turn = std::hypot(turn, change);
        parting += change * (near[i][axis] - near[j][axis]);
      }
      if (turn > angle && parting < 0) return true;
    }
  return false;
}

/// Whether a material of a steady plane problem has a corner with sides along the axes, within a share of the
/// domain.
bool has_material_corner(const Model& model, std::span<const double> point, double share) {
  if (model.dimension() != 2 || model.time_axis || !model.flux_form) return false;
  Vector3 corner{NAN, NAN, 0};
  for (const Break& plane : model.breaks)
    if (const double distance = std::abs(plane.position - point[plane.axis]);
        distance < share * model.domain.bounds().width(plane.axis) &&
        !(std::abs(corner[plane.axis] - point[plane.axis]) < distance))
      corner[plane.axis] = plane.position;
  if (std::isnan(corner[0] + corner[1])) return false;
  const Materials materials(model);
  const double step = surface_inset(model);
  // A jump in a source alone leaves the slopes finite.
  const auto fluxes = [&](double x, double y) {
    std::vector<NodeId> all;
    for (const std::vector<NodeId>& flux : model.flux_form->fluxes)
      all.push_back(
          materials.in_zone(flux[0], materials.zone_at({corner[0] + x * step, corner[1] + y * step})));
    return all;
  };
  const auto a = fluxes(-1, -1), b = fluxes(1, -1), c = fluxes(-1, 1), d = fluxes(1, 1);
  return !(a == b && c == d) && !(a == c && b == d);
}

}  // namespace

void add_normal(const Model& model, std::span<const double> point, std::vector<double>& normals) {
  const Points near = boundary_near(model, point, normal_reach, 1);
  for (int axis = 0; axis < model.dimension(); ++axis)
    normals.push_back(near.empty() ? NAN : near.normals[axis]);
}

bool is_in_corner(const Model& model, std::span<const double> point, double width) {
  const Domain& domain = model.domain;
  if (has_material_corner(model, point, std::max(corner_reach, corner_blur * width))) return true;
  if (!domain.shape() || model.dimension() > 4) return false;

  if (domain.shape_dimension() != 2)
    return has_dent(model, point, corner_reach, least_turn) ||
           (width * edge_blur > corner_reach && has_dent(model, point, width * edge_blur, edge_turn));
  const double reach = std::max(corner_reach, corner_blur * width) *
                       std::max(domain.bounds().width(0), domain.bounds().width(1));
  return std::ranges::any_of(outline_corners(domain.region()->outline()), [&](const Corner& corner) {
    return corner.turn < -least_turn &&
           std::hypot(corner.point[0] - point[0], corner.point[1] - point[1]) < reach;
  });
}

}  // namespace jetspan::detail

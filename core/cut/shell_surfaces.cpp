#include "core/cut/shell_surfaces.h"

#include <map>

#include "core/geometry/mesh_shell.h"

namespace jetspan::detail {
namespace {

/// The lines across an axis on which an edge along that axis passes from one part to another.
std::vector<Plane> seams_of(std::span<const Arc> outline) {
  std::multimap<Vector2, const Arc*> starts;
  for (const Arc& arc : outline)
    if (arc.flat(0) || arc.flat(1)) starts.emplace(arc.from().point, &arc);
  std::vector<Plane> seams;
  for (const auto& [start, arc] : starts)
    for (auto [next, end] = starts.equal_range(arc->to().point); next != end; ++next)
      if (const int along = arc->flat(0) ? 1 : 0;
          next->second->flat(1 - along) && next->second->parts != arc->parts)
        seams.push_back({along, arc->to().point[along]});
  return seams;
}

Dividers of_swept(const SweptShell& shell) {
  Dividers found;
  for (const SweptShell::Strip& strip : shell.strips())
    if (strip.face >= 0 && !strip.plane) found.surfaces.push_back(strip_surface(shell, strip));
  const Affine& frame = shell.frame();
  for (const Plane& seam : seams_of(shell.outline())) {
    const bool is_round = shell.is_revolved() && seam.axis == 0;
    const int own = shell.is_revolved() ? 2 : seam.axis;
    if (is_round)
      found.surfaces.emplace_back(quadric_surface(tube_of(shell, seam.position), shell.bounds))->role =
          Surface::Role::mark;
    for (const int axis : all_axes)
      if (!is_round && std::abs(frame.matrix[axis][own]) == 1)
        found.seams.push_back({axis, frame(moved({}, own, seam.position))[axis]});
  }
  if (!shell.is_revolved() && std::abs(frame.matrix[2][2]) == 1)
    for (const Corner& corner : outline_corners(shell.outline()))
      found.corners.push_back({frame(corner.point), corner.turn});
  return found;
}

}  // namespace

Dividers dividers_of(std::span<const Arc> outline, const Brick& bounds) {
  Dividers found{{}, seams_of(outline), outline_corners(outline)};
  for (const Arc& arc : outline)
    if (!arc.flat(0) && !arc.flat(1)) found.surfaces.push_back(arc_surface(arc, bounds));
  return found;
}

Dividers dividers_of(const Shell& shell) {
  if (const auto* swept = dynamic_cast<const SweptShell*>(&shell)) return of_swept(*swept);
  Dividers found;
  if (const auto& mesh = dynamic_cast<const MeshShell&>(shell); mesh.slopes() || mesh.faces.size() > 1)
    found.surfaces.push_back(mesh_surface(mesh));
  return found;
}

Dividers dividers_of(const Domain& shape, const Brick& bounds) {
  const Shell* shell = shape.shape()->shell.get();
  const std::span<const Arc> outline = shape.region()->outline();
  Dividers found = shell != nullptr ? dividers_of(*shell) : dividers_of(outline, bounds);
  std::erase_if(found.surfaces, [](const auto& surface) { return surface->role == Surface::Role::mark; });
  found.seams.clear();
  for (const Shell::Flat& flat : shell != nullptr ? shell->flats : std::span<const Shell::Flat>())
    found.seams.push_back(flat.plane);
  for (const Arc& arc : outline)
    for (const int axis : {0, 1})
      if (arc.flat(axis)) found.seams.push_back({axis, arc.lo(axis)});
  return found;
}

}  // namespace jetspan::detail

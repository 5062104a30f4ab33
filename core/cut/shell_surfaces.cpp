#include "core/cut/shell_surfaces.h"

#include <bit>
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
  Dividers found{strip_surfaces(shell)};
  const Affine& frame = shell.frame();
  for (const Plane& seam : seams_of(shell.outline())) {
    const bool is_round = shell.is_revolved() && seam.axis == 0;
    const int own = shell.is_revolved() ? 2 : seam.axis;
    if (is_round)
      found.surfaces.emplace_back(quadric_surface(tube_of(shell, {{}, seam.position}), shell.bounds))->role =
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

/// A flank's point is this share of the way across its facet or arc. A ridge has that share of the solid's
/// size.
constexpr double flank_share = 1e-3, least_length = 0.02;

std::vector<Ridge> ridges_of(const MeshShell& shell) {
  std::map<Brick, Ridge> by_line;
  for (int k = 0; k < shell.mesh().size(); ++k)
    for (int side = 0; side < 3; ++side) {
      const int other = shell.mesh().neighbour(k, side);
      if (other < k || shell.normal(k) == Vector3{} || shell.normal(other) == Vector3{}) continue;
      const Segment ends = shell.facet(k).side(side);
      Brick line{ends[0], ends[0]};
      line.enclose(ends[1]);
      if (std::popcount(line.free_axes()) != 1) continue;
      const auto is_flat = [&](int facet) { return shell.facet(facet).bounds().free_axes() != 7; };
      if (shell.face_of(k) == shell.face_of(other) && is_flat(k) == is_flat(other) &&
          (is_flat(k) || length(shell.normal(k) - shell.normal(other)) <= sharp_angle))
        continue;
      const auto flank = [&](int facet) {
        return Ridge::Flank{line.center() + flank_share * (shell.facet(facet).center() - line.center()),
                            shell.normal(facet), &shell.faces[shell.face_of(facet)].parts};
      };
      const int along = line.widest_axis();
      const Brick whole{moved(line.lo, along, -INFINITY), moved(line.lo, along, INFINITY)};
      by_line.try_emplace(whole, Ridge{line, {flank(k), flank(other)}}).first->second.line.enclose(line);
    }
  std::vector<Ridge> ridges;
  for (const auto& [whole, ridge] : by_line)
    if (length(ridge.line.hi - ridge.line.lo) >= least_length * length(shell.bounds.hi - shell.bounds.lo))
      ridges.push_back(ridge);
  return ridges;
}

std::vector<Ridge> ridges_of(const SweptShell& shell) {
  if (shell.is_revolved() || !shell.frame().keeps_axes()) return {};
  const Brick own = shell.image(shell.bounds);
  const auto flank = [&](const SweptShell::Strip& strip, double share) {
    const double s = std::lerp(strip.arc->from().s, strip.arc->to().s, share);
    const Vector3 point = shell.frame()(moved(in_space(strip.arc->point(s)), 2, own.center()[2]));
    return Ridge::Flank{point, shell.lifted(strip.arc->normal(s), point), &shell.faces[strip.face].parts};
  };
  std::map<Vector2, const SweptShell::Strip*> starts;
  for (const SweptShell::Strip& strip : shell.strips())
    if (strip.arc != nullptr) starts.emplace(strip.arc->from().point, &strip);
  std::vector<Ridge> ridges;
  for (const auto& [start, strip] : starts) {
    const Vector2& end = strip->arc->to().point;
    if (const auto next = starts.find(end); next != starts.end())
      ridges.push_back({own.section({0, end[0]}).section({1, end[1]}).mapped(shell.frame()),
                        {flank(*strip, 1 - flank_share), flank(*next->second, flank_share)}});
  }
  return ridges;
}

}  // namespace

std::vector<Ridge> ridges_of(const Shell& shell) {
  const auto* swept = dynamic_cast<const SweptShell*>(&shell);
  return swept != nullptr ? ridges_of(*swept) : ridges_of(dynamic_cast<const MeshShell&>(shell));
}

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

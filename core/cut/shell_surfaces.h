#pragma once

#include "core/cut/surface.h"
#include "core/domain.h"
#include "core/geometry/swept_shell.h"

namespace jetspan::detail {

class MeshShell;

/// What divides space where a shape does. It keeps references into the shape.
struct Dividers {
  std::vector<std::unique_ptr<Surface>> surfaces;
  /// On which two parts of a flat or round face meet.
  std::vector<Plane> seams;
  /// Of the section, if it is straight along z.
  std::vector<Corner> corners;
};

/// Without the faces that lie across an axis. `bounds` are those of space.
Dividers dividers_of(std::span<const Arc> outline, const Brick& bounds);
Dividers dividers_of(const Shell& shell);
/// Of the shape of a `side_of_shape`. Its faces that lie across an axis are among the seams.
Dividers dividers_of(const Domain& shape, const Brick& bounds);

std::unique_ptr<Surface> mesh_surface(const MeshShell& shell);
/// The cylinder of that radius about the axis of a solid of revolution.
Quadric tube_of(const SweptShell& shell, double radius);
/// The strip lies across no axis.
std::unique_ptr<Surface> strip_surface(const SweptShell& shell, const SweptShell::Strip& strip);

}  // namespace jetspan::detail

#pragma once

#include "core/cut/surface.h"
#include "core/domain.h"
#include "core/geometry/circle.h"
#include "core/geometry/swept_shell.h"

namespace jetspan::detail {

class MeshShell;

/// An edge of a solid that runs along an axis, and is sharp, or ends a flat face or a part.
struct Ridge {
  /// A point of the surface beside it.
  struct Flank {
    Vector3 point{}, normal{};
    const PartNames* parts = nullptr;
  };
  Brick line;
  std::array<Flank, 2> flanks;
};

std::vector<Ridge> ridges_of(const Shell& shell);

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
/// Of the strips that lie across no axis.
std::vector<std::unique_ptr<Surface>> strip_surfaces(const SweptShell& shell);
/// The cylinder along its own z axis, on a circle of its own x and y.
Quadric tube_of(const SweptShell& shell, const Circle& circle);

}  // namespace jetspan::detail

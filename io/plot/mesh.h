#pragma once

// Cells to draw a section with. They play no part in solving.

#include <array>
#include <cstdint>

#include "io/plot/scene.h"

namespace jetspan::detail {

/// The numbers, and the order of each cell's nodes, are VTK's.
enum class CellType : std::uint8_t { line = 3, triangle = 5, quad = 9, tetrahedron = 10, hexahedron = 12 };

struct Mesh {
  Points nodes;
  std::vector<CellType> types;
  std::vector<std::int64_t> connectivity;
  std::vector<std::int64_t> ends;  ///< Where each cell's nodes end in `connectivity`.
};

/// The cells of a grid over a section of one, two or three dimensions, with `lines[k]` along
/// `section.axes[k]`. A cell that the boundary cuts is split into simplices, and those are trimmed to it.
Mesh fitted_mesh(const Domain& domain, const Section& section, const std::vector<std::vector<double>>& lines);

struct Skin {
  Points nodes;
  std::vector<std::array<Index, 3>> triangles;
};
/// The cells of a plane mesh, or the faces of a solid one that no two cells share.
Skin skin_of(const Mesh& mesh);

/// The closed boundary of a mesh in a plane, in the section's two coordinates.
std::vector<std::vector<std::array<double, 2>>> boundary_loops(const Mesh& mesh, const Section& section);

}  // namespace jetspan::detail

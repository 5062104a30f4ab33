#pragma once

#include <optional>
#include <vector>

#include "core/model.h"

namespace jetspan::detail::least_squares {

/// For each axis, the degree of the polynomials that a patch's waves stand in for.
using Degrees = std::vector<int>;

/// Where a patch will go: a leaf of a k-d tree, shrunk to the domain's part of it.
struct Cell {
  Box box;
  bool cut = false;  ///< The domain fills only part of the box.
  Degrees degrees;
  double indicator_before = 0;  ///< What the last refinement here set out to lower. 0 if there was none.
};

using Mesh = std::vector<Cell>;

/// One cell for `bounds`, divided at the model's breaks.
Mesh initial_mesh(const Model& model, const Box& bounds, const Degrees& degrees);

/// The narrowest cell along an axis in which doubles still tell the points apart.
double least_width(const Domain& domain, int axis);

/// The halves of each cell along an axis. A corner of the domain near the middle attracts the cut.
Mesh split(const Domain& domain, const Mesh& cells, int axis);

Mesh split_along(const Domain& domain, Mesh cells, const std::vector<int>& axes);

/// Those of `axes` that a cell can afford to be split along. Faces cost more than patches with five
/// coordinates.
std::vector<int> affordable_axes(const Domain& domain, std::vector<int> axes);

/// The part of the line through a point, along an axis, that is in both the cell and the domain.
Interval extent(const Domain& domain, const Cell& cell, std::span<const double> point, int axis);

/// The share of the domain's bounding box that a box takes.
double volume_share(const Domain& domain, const Box& box);

/// How much an error on a cell counts. It is 1 on all but tiny cells, so that thin layers are resolved, and
/// falls with the cell's size, so that refinement towards a singular point ends.
double importance(const Model& model, const Box& box);

/// Whether two boxes share volume. Along the axis `except` they may lie anywhere.
bool overlap_across(const Domain& domain, const Box& a, const Box& b, int except);

}  // namespace jetspan::detail::least_squares

#pragma once

// What the boundary and the materials are like round a point at which a solution is read.

#include "core/model.h"

namespace jetspan::detail {

/// Appends the outward normal, which is NaN away from the boundary.
void add_normal(const Model& model, std::span<const double> point, std::vector<double>& normals);

/// Whether derivatives are nearly always infinite there.
/// A field rounds a corner off within a share of its cell, so an extreme that belongs there may be found that
/// far away. `width` is 0 for any other reading.
bool is_in_corner(const Model& model, std::span<const double> point, double width);

}  // namespace jetspan::detail

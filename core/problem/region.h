#pragma once

#include "core/problem/description.h"
#include "core/shape.h"

namespace jetspan::detail {

/// Of the shape under `[domain]`; 0 without one.
int region_dimension(const Description& description);

/// The names of the shapes under `[domain]`, and of their sections.
std::vector<std::string> domain_shapes(const Description& description);

/// The shape under `[domain]`, or null. `definitions` are the description's, parsed.
ShapePtr build_region(const Description& description, std::span<const SyntaxPtr> definitions, Scope& scope);

ShapePtr build_shape(const ShapeEntry& shape, const Description& description,
                     std::span<const SyntaxPtr> definitions, Scope& scope);

int dimension_of(const ShapeEntry& shape);
/// Its rotation and, in up to three dimensions, its move.
Affine placement_of(const ShapeEntry& shape, Scope& scope);
/// Of a polygon, as they are given.
std::vector<Vector2> corners_of(const ShapeEntry& shape, Scope& scope);
CurveFunction curve_of(const ShapeEntry& shape, const Description& description,
                       std::span<const SyntaxPtr> definitions, Scope& scope);

}  // namespace jetspan::detail

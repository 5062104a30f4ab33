#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/geometry/vectors.h"
#include "core/points.h"

namespace jetspan::detail {

/// A closed region of space, over the first `dimension` coordinates. Immutable.
class Shape;
using ShapePtr = std::shared_ptr<const Shape>;

constexpr int max_basic_shapes = 1000;
/// Of one polygon or drawing, one surface, and one spline.
constexpr int max_strokes = 1'000'000, max_facets = 5'000'000, max_spline_degree = 15;
/// Layers, ids or groups of one file.
constexpr int max_parts = 10'000;

/// The names that select a piece of boundary. The last selects no more than that of its basic shape.
using PartNames = std::vector<std::string>;

struct Drawing;
class TriangleMesh;

/// x, y, dx/ds and dy/ds of a curve at s.
using CurveFunction = std::function<std::array<double, 4>(double s)>;

// Each throws InputError, without a place, if its arguments describe no region. `name` is what
// `on NAME` selects; a cylinder also answers to NAME.side, NAME.from and NAME.to.
ShapePtr box_shape(std::string name, Box box);
ShapePtr ball_shape(std::string name, std::vector<double> center, double radius);
/// `fillets` has a radius for each corner, or nothing.
ShapePtr polygon_shape(std::string name, std::vector<Vector2> corners, std::vector<double> fillets = {});
ShapePtr curve_shape(std::string name, CurveFunction curve, double from, double to);
ShapePtr cylinder_shape(std::string name, std::array<double, 3> from, std::array<double, 3> to,
                        double radius);
ShapePtr drawing_shape(std::string name, const Drawing& drawing);
/// Here and below, the map keeps angles.
ShapePtr mesh_shape(std::string name, std::shared_ptr<const TriangleMesh> mesh, const Affine& map);
/// A box of three dimensions.
ShapePtr mapped_box(std::string name, const Box& box, const Affine& map);
/// A plane shape.
ShapePtr mapped_shape(const Shape& shape, const Affine& map);
/// A plane shape, extruded along z between two heights or, without them, revolved about that axis. `frame`,
/// which keeps lengths, then moves it.
ShapePtr swept_shape(std::string name, ShapePtr section, std::optional<Interval> heights, Affine frame);

/// All of space is a box of this name, which holds all other shapes well inside it.
constexpr std::string_view window_name = "(everywhere)";

ShapePtr shape_union(ShapePtr a, ShapePtr b);
ShapePtr shape_difference(ShapePtr a, ShapePtr b);
ShapePtr shape_intersection(ShapePtr a, ShapePtr b);

int shape_dimension(const Shape& shape);

}  // namespace jetspan::detail

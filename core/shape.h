#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/points.h"

namespace jetspan::detail {

/// A closed region of space, over the first `dimension` coordinates. Immutable.
class Shape;
using ShapePtr = std::shared_ptr<const Shape>;

constexpr int max_basic_shapes = 1000;
constexpr int max_polygon_corners = 5000;

/// x, y, dx/ds and dy/ds of a curve at s.
using CurveFunction = std::function<std::array<double, 4>(double s)>;

// Each throws InputError, without a place, if its arguments describe no region. `name` is what
// `on NAME` selects; a cylinder also answers to NAME.side, NAME.from and NAME.to.
ShapePtr box_shape(std::string name, Box box);
ShapePtr ball_shape(std::string name, std::vector<double> center, double radius);
ShapePtr polygon_shape(std::string name, std::vector<std::array<double, 2>> corners);
ShapePtr curve_shape(std::string name, CurveFunction curve, double from, double to);
ShapePtr cylinder_shape(std::string name, std::array<double, 3> from, std::array<double, 3> to,
                        double radius);

/// All of space is a box of this name, which holds all other shapes well inside it.
constexpr std::string_view window_name = "(everywhere)";

ShapePtr shape_union(ShapePtr a, ShapePtr b);
ShapePtr shape_difference(ShapePtr a, ShapePtr b);
ShapePtr shape_intersection(ShapePtr a, ShapePtr b);

int shape_dimension(const Shape& shape);

}  // namespace jetspan::detail

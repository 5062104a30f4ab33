#include "core/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/geometry/primitive.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

ShapePtr combine(Shape::Kind kind, ShapePtr first, ShapePtr second) {
  if (shape_dimension(*first) != shape_dimension(*second))
    throw InputError(fmt::format("a shape in {} dimensions cannot be combined with one in {}",
                                 shape_dimension(*first), shape_dimension(*second)));
  auto shape = std::make_shared<Shape>();
  shape->kind = kind;
  shape->basic_count = first->basic_count + second->basic_count;
  if (shape->basic_count > max_basic_shapes)
    throw InputError(
        fmt::format("the domain is made of more than {} shapes, which is the limit", max_basic_shapes));
  std::optional<Box> bounds = first->bounds;
  if (kind == Shape::Kind::either) enclose(bounds, second->bounds);
  if (kind == Shape::Kind::both) bounds = intersect(first->bounds, second->bounds);
  shape->bounds = bounds.value_or(first->bounds);
  shape->first = std::move(first);
  shape->second = std::move(second);
  return shape;
}

void collect(const Shape& shape, std::vector<const Shape*>& basics) {
  if (shape.kind != Shape::Kind::basic) {
    collect(*shape.first, basics);
    collect(*shape.second, basics);
  } else if (std::find(basics.begin(), basics.end(), &shape) == basics.end()) {
    basics.push_back(&shape);
  }
}

}  // namespace

ShapePtr basic_shape(std::string name, Outline outline) {
  auto shape = std::make_shared<Shape>();
  for (Arc& arc : outline)
    if (arc.parts.empty()) arc.parts = {name};
  shape->name = std::move(name);
  shape->bounds = outline_bounds(outline);
  shape->outline = std::move(outline);
  return shape;
}

ShapePtr basic_shape(std::string name, std::unique_ptr<const Body> body) {
  auto shape = std::make_shared<Shape>();
  shape->name = std::move(name);
  shape->bounds = body->bounds;
  shape->body = std::move(body);
  return shape;
}

ShapePtr basic_shape(std::string name, std::unique_ptr<const Shell> shell) {
  auto shape = std::make_shared<Shape>();
  shape->name = std::move(name);
  shape->bounds = shell->bounds.box(3);
  shape->shell = std::move(shell);
  return shape;
}

void add_own_name(PartNames& parts) {
  parts.push_back(fmt::format("({}{})", parts.size() == 1 ? "the rest of " : "",
                              fmt::join(parts.rbegin(), parts.rend(), " of ")));
}

ShapePtr mapped_shape(const Shape& shape, const Affine& map) {
  if (shape.kind != Shape::Kind::basic)
    return combine(shape.kind, mapped_shape(*shape.first, map), mapped_shape(*shape.second, map));
  const bool mirrors = wedge(in_plane(map.matrix[0]), in_plane(map.matrix[1])) < 0;
  std::map<const CurveFunction*, std::shared_ptr<const CurveFunction>> paths;
  Outline outline;
  for (const Arc& arc : shape.outline) {
    Knot from{arc.from().s, map(arc.from().point)}, to{arc.to().s, map(arc.to().point)};
    require_coordinates(from.point, "a point");
    if (mirrors) std::swap(from, to);
    const std::size_t before = outline.size();
    if (arc.straight()) {
      outline.push_back(Arc::segment(from.point, to.point));
    } else {
      auto& path = paths[arc.path().get()];
      if (!path)
        path = std::make_shared<const CurveFunction>([inner = arc.path(), map](double s) {
          const auto [x, y, dx, dy] = (*inner)(s);
          const Vector3 point = map(Vector3{x, y, 0}), velocity = times(map.matrix, {dx, dy, 0});
          return std::array{point[0], point[1], velocity[0], velocity[1]};
        });
      add_monotone_arcs(path, from, to, map.keeps_axes() ? 0 : 128, outline);
    }
    for (std::size_t k = before; k < outline.size(); ++k) outline[k].parts = arc.parts;
  }
  return basic_shape(shape.name, std::move(outline));
}

std::vector<const Shape*> basic_shapes(const Shape& shape) {
  std::vector<const Shape*> basics;
  collect(shape, basics);
  return basics;
}

void require_finite(std::span<const double> values, const std::string& what) {
  for (const double value : values)
    if (!std::isfinite(value)) throw InputError(fmt::format("{} holds {}; it must be finite", what, value));
}

void require_coordinates(std::span<const double> values, const char* what) {
  constexpr double largest = 1e50;
  for (const double value : values)
    if (!(std::abs(value) <= largest))
      throw InputError(fmt::format("{} holds {}; it must be finite, and below {}", what, value, largest));
}

void require_radius(double radius, std::span<const double> center) {
  if (!(radius > 0 && std::isfinite(radius)))
    throw InputError(fmt::format("the radius is {}; it must be positive and finite", radius));
  for (const double coordinate : center)
    if (radius < 100 * geometric_rounding * std::abs(coordinate))
      throw InputError(
          fmt::format("the radius {} is lost in rounding beside the coordinate {}; move the "
                      "origin closer to the shape",
                      radius, coordinate));
}

ShapePtr shape_union(ShapePtr a, ShapePtr b) {
  return combine(Shape::Kind::either, std::move(a), std::move(b));
}

ShapePtr shape_difference(ShapePtr a, ShapePtr b) {
  return combine(Shape::Kind::first_only, std::move(a), std::move(b));
}

ShapePtr shape_intersection(ShapePtr a, ShapePtr b) {
  return combine(Shape::Kind::both, std::move(a), std::move(b));
}

int shape_dimension(const Shape& shape) { return shape.bounds.dimension(); }

}  // namespace jetspan::detail

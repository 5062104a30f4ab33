#include "core/problem/inside.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "core/geometry/shape_side.h"
#include "core/problem/region.h"

namespace jetspan::detail {
namespace {

using std::numbers::pi;
using Type = ShapeEntry::Type;

/// In a formula, each side of a polygon is a surface through the whole domain.
constexpr std::size_t most_corners = 200;
/// Of a curve. A cubic spline through so many points follows it to about 1e-12.
constexpr int curve_points = 8192;

/// 1 if a polygon turns only left and runs round once, -1 if it does so to the right, and otherwise 0.
int convex_sense(const std::vector<Vector2>& corners) {
  const auto side = [&](std::size_t k) {
    return corners[(k + 1) % corners.size()] - corners[k % corners.size()];
  };
  double left = 0, right = 0;
  for (std::size_t k = 0; k < corners.size(); ++k) {
    const double turn = turn_between(side(k), side(k + 1));
    (turn > 0 ? left : right) += std::abs(turn);
  }
  if (left + right > 3 * pi) return 0;
  return right == 0 ? 1 : left == 0 ? -1 : 0;
}

/// Writes a simple shape as a formula, which all methods can follow or blur.
class TestBuilder {
 public:
  TestBuilder(const ShapeEntry& shape, Scope& scope) : shape_(shape), scope_(scope), graph_(scope.graph()) {
    if (shape.type != Type::polygon) {
      for (const Text& text : shape.first) first_.push_back(scope.number(text));
      for (const Text& text : shape.second)
        if (shape.type != Type::curve) second_.push_back(scope.number(text));
    }
    const Affine back = placement_of(shape, scope).inverse();
    std::vector<NodeId> offsets;
    for (int k = 0; k < dimension_of(shape); ++k)
      offsets.push_back(graph_.make(Op::subtract, graph_.coordinate(scope.space()[k]),
                                    graph_.constant(shape.move.empty() ? 0 : scope.number(shape.move[k]))));
    coordinates_ = offsets;
    for (std::size_t k = 0; k < offsets.size() && !shape.rotate.empty(); ++k) {
      coordinates_[k] = graph_.constant(0);
      for (std::size_t j = 0; j < offsets.size(); ++j)
        coordinates_[k] = plus(coordinates_[k], times(back.matrix[k][j], offsets[j]));
    }
  }

  NodeId box() {
    NodeId test = graph_.constant(1);
    for (std::size_t k = 0; k < first_.size(); ++k) {
      if (!(first_[k] < second_[k]))
        fail(shape_.name, "a box's 'min' must be below its 'max' along every axis");
      test = both(
          test, both(at_most(graph_.constant(first_[k]), x(k)), at_most(x(k), graph_.constant(second_[k]))));
    }
    return test;
  }

  NodeId ball() { return at_most(squared_distance(first_), squared_radius()); }

  NodeId cylinder() {
    const double length = std::hypot(second_[0] - first_[0], second_[1] - first_[1], second_[2] - first_[2]);
    if (!(length > 0)) fail(shape_.name, "a cylinder's two ends must differ");
    NodeId along = graph_.constant(0), across = along;
    for (std::size_t k = 0; k < 3; ++k)
      along = plus(along, times((second_[k] - first_[k]) / length, offset(k, first_[k])));
    for (std::size_t k = 0; k < 3; ++k) {
      const double share = (second_[k] - first_[k]) / length;
      if (std::abs(share) != 1)
        across = plus(across, square(plus(offset(k, first_[k]), times(-share, along))));
    }
    return both(at_most(across, squared_radius()),
                both(at_most(graph_.constant(0), along), at_most(along, graph_.constant(length))));
  }

  /// A convex one is on one side of every edge. Otherwise a ray from the point crosses an odd number of them.
  NodeId polygon() {
    std::vector<Vector2> corners = corners_of(shape_, scope_);
    corners.erase(std::unique(corners.begin(), corners.end()), corners.end());
    if (corners.size() > 1 && corners.front() == corners.back()) corners.pop_back();
    const std::size_t n = corners.size();
    if (n < 3 || n > most_corners || !shape_.fillet.empty() || !shape_.scale.empty()) return no_node;
    const int sense = convex_sense(corners);
    const bool is_convex = sense != 0;
    NodeId test = graph_.constant(is_convex ? 1 : 0);
    for (std::size_t i = 0; i < n; ++i) {
      const Vector2 &from = corners[i], &to = corners[(i + 1) % n];
      const double dx = to[0] - from[0], dy = to[1] - from[1];
      const double sign = is_convex ? sense : dy > 0 ? 1 : -1;
      const NodeId left = at_most(graph_.constant(0), plus(times(sign * dx, offset(1, from[1])),
                                                           times(-sign * dy, offset(0, from[0]))));
      const NodeId level =
          both(at_most(graph_.constant(std::min(from[1], to[1])), x(1)),
               graph_.make(Op::logical_not, at_most(graph_.constant(std::max(from[1], to[1])), x(1))));
      if (is_convex)
        test = both(test, left);
      else if (dy != 0)
        test = graph_.make(Op::select, both(level, left), graph_.make(Op::logical_not, test), test);
    }
    return test;
  }

  /// By its radius at each angle about its centre, if it has only one.
  NodeId curve(const CurveFunction& function) {
    std::vector<std::array<double, 4>> points;
    std::vector<double> center(2), cells;
    for (int k = 0; k < curve_points; ++k) {
      points.push_back(function(std::lerp(first_[0], first_[1], 1.0 * k / curve_points)));
      for (const int axis : {0, 1}) center[axis] += points.back()[axis] / curve_points;
    }
    std::array<int, 2> turns{};
    for (const auto& [px, py, dx, dy] : points) {
      const double a = px - center[0], b = py - center[1], angle = std::atan2(b, a);
      ++turns[a * dy - b * dx > 0 ? 1 : 0];
      for (const double shift : {-2 * pi, 0.0, 2 * pi})
        if (std::abs(angle + shift) < 1.1 * pi) cells.insert(cells.end(), {angle + shift, a * a + b * b});
    }
    if (turns[0] > 0 && turns[1] > 0) return no_node;
    const auto grid = std::make_shared<const Grid>(shape_.name.value, cells, 2, Grid::Interpolation::cubic);
    graph_.keep(grid);
    const NodeId angle = graph_.make(Op::atan2, offset(1, center[1]), offset(0, center[0]));
    return at_most(squared_distance(center), grid->formula(graph_, {&angle, 1}));
  }

 private:
  NodeId x(std::size_t k) const { return coordinates_[k]; }
  NodeId offset(std::size_t k, double from) { return graph_.make(Op::subtract, x(k), graph_.constant(from)); }
  NodeId plus(NodeId a, NodeId b) { return graph_.make(Op::add, a, b); }
  NodeId times(double factor, NodeId a) { return graph_.make(Op::multiply, graph_.constant(factor), a); }
  NodeId square(NodeId a) { return graph_.make(Op::multiply, a, a); }
  NodeId at_most(NodeId a, NodeId b) { return graph_.make(Op::less_equal, a, b); }
  NodeId both(NodeId a, NodeId b) { return a == graph_.constant(1) ? b : graph_.make(Op::logical_and, a, b); }

  NodeId squared_distance(const std::vector<double>& center) {
    NodeId sum = graph_.constant(0);
    for (std::size_t k = 0; k < center.size(); ++k) sum = plus(sum, square(offset(k, center[k])));
    return sum;
  }

  NodeId squared_radius() {
    const double radius = scope_.number(shape_.radius);
    if (!(radius > 0)) fail(shape_.radius, "a radius must be positive");
    return graph_.constant(radius * radius);
  }

  const ShapeEntry& shape_;
  Scope& scope_;
  Graph& graph_;
  std::vector<double> first_, second_;
  std::vector<NodeId> coordinates_;  ///< The shape's own, before it is rotated and moved.
};

}  // namespace

Scope::RegionFinder region_finder(const Description& description, std::vector<SyntaxPtr> definitions) {
  const auto own = std::make_shared<const Description>(Description{
      .complex = description.complex, .definitions = description.definitions, .shapes = description.shapes});
  return [own, definitions = std::move(definitions), known = std::map<std::string, NodeId>()](
             Scope& scope, const std::string& name) mutable {
    if (known.contains(name)) return known[name];
    std::vector<std::string> names;
    for (const ShapeEntry& shape : own->shapes) names.push_back(shape.name.value);
    const auto place = std::ranges::find(names, name) - names.begin();
    if (place == std::ssize(names))
      throw InputError(fmt::format("'{}' is not under [shapes]{}", name,
                                   names.empty() ? "" : suggestion_or_list(name, names, "the shapes are")));
    const ShapeEntry& shape = own->shapes[place];
    if (dimension_of(shape) > std::ssize(scope.space()))
      throw InputError(fmt::format("'{}' has {} dimensions, but space has {}", name, dimension_of(shape),
                                   scope.space().size()));
    TestBuilder builder(shape, scope);
    const NodeId test = shape.type == Type::box        ? builder.box()
                        : shape.type == Type::ball     ? builder.ball()
                        : shape.type == Type::cylinder ? builder.cylinder()
                        : shape.type == Type::polygon  ? builder.polygon()
                        : shape.type == Type::curve ? builder.curve(curve_of(shape, *own, definitions, scope))
                                                    : no_node;
    if (test != no_node) return known[name] = test;
    for (int axis = 0; axis < dimension_of(shape); ++axis)
      if (scope.space()[axis] != axis)
        throw InputError(fmt::format(
            "with '{}' as a region, the axes of space must come first under [domain], in their order", name));
    Graph& graph = scope.graph();
    return known[name] =
               graph.make(Op::less_equal, side_of_shape(graph, build_shape(shape, *own, definitions, scope)),
                          graph.constant(0));
  };
}

}  // namespace jetspan::detail

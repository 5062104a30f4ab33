#include "core/cut/surface.h"
#include "core/enclosure.h"

namespace jetspan::detail {
namespace {

/// A line is halved at most this often in search of stretches on which the formula is monotone. Crossings
/// that lie closer together than that are taken for a tangent.
constexpr int max_line_halvings = 22;

bool changes_sign(Interval range) { return range.lo < 0 && range.hi > 0; }

/// The zeros of any formula. Interval bounds isolate them, so none is missed between samples.
class LevelSurface final : public Surface {
 public:
  /// `nodes` are the function and its gradient.
  LevelSurface(const Graph& graph, const std::array<NodeId, 4>& nodes, const Brick& box)
      : value_(graph, nodes[0]), jet_(graph, nodes) {
    bounds = core = box;
    axes = static_cast<unsigned>(graph.uses(nodes[0]).axes);
    rounding = std::max({box.rounding(0), box.rounding(1), box.rounding(2)});
  }

  bool may_cross(const Brick& brick) const override {
    if ((axes & brick.free_axes()) == 0) return false;
    const auto ranges = bound(brick);
    if (!changes_sign(ranges[0])) return false;
    // The mean value form is the tighter on a small brick.
    double spread = 0;
    for (const int axis : all_axes)
      if (!brick.flat(axis))
        spread += std::max(-ranges[1 + axis].lo, ranges[1 + axis].hi) * (brick.width(axis) / 2 - rounding);
    return !(std::abs(value(brick.center())) >= spread);
  }

  void add_crossings(const Vector3& point, int axis, Interval range,
                     std::vector<double>& places) const override {
    if ((axes >> axis & 1U) == 0) return;
    isolate({moved(point, axis, range.lo), moved(point, axis, range.hi)}, axis, 0, places);
  }

  bool is_above(const Vector3& point) const override { return value(point) > 0; }

  Vector3 normal(const Vector3& point) const override {
    const auto at = jet(point);
    return normalized({at[1], at[2], at[3]});
  }

  std::optional<Plane> knot(const Brick& brick) const override {
    const auto ranges = bound(brick);
    std::optional<int> widest;
    for (const int axis : all_axes) {
      if (brick.flat(axis) || (axes >> axis & 1U) == 0) continue;
      if (!changes_sign(ranges[1 + axis])) return std::nullopt;
      if (!widest || brick.width(axis) > brick.width(*widest)) widest = axis;
    }
    return widest ? std::optional(Plane{*widest, brick.center()[*widest]}) : std::nullopt;
  }

  bool is_monotone(const Brick& brick) const override {
    const auto ranges = bound(brick);
    return std::ranges::all_of(all_axes,
                               [&](int axis) { return brick.flat(axis) || !changes_sign(ranges[1 + axis]); });
  }

 private:
  double value(const Vector3& point) const {
    thread_local std::vector<double> values;
    value_.run({.coordinates = point}, values);
    return value_.output(values, 0);
  }

  template <class Value>
  std::array<Value, 4> outputs(const std::vector<Value>& steps) const {
    return {jet_.output(steps, 0), jet_.output(steps, 1), jet_.output(steps, 2), jet_.output(steps, 3)};
  }

  std::array<double, 4> jet(const Vector3& point) const {
    thread_local std::vector<double> values;
    jet_.run({.coordinates = point}, values);
    return outputs(values);
  }

  std::array<Interval, 4> bound(const Brick& brick) const {
    thread_local std::vector<Interval> ranges;
    enclose(jet_, brick.lo, brick.hi, ranges);
    return outputs(ranges);
  }

  void isolate(const Brick& line, int axis, int depth, std::vector<double>& places) const {
    const auto ranges = bound(line);
    if (ranges[0].lo > 0 || ranges[0].hi <= 0) return;
    const Vector3 middle = line.center();
    if (const Interval slope = ranges[1 + axis]; changes_sign(slope) && depth < max_line_halvings) {
      if (std::abs(value(middle)) > std::max(-slope.lo, slope.hi) * line.width(axis) / 2) return;
      for (const Brick& half : line.halves({axis, middle[axis]})) isolate(half, axis, depth + 1, places);
    } else if (const bool falls = is_above(line.lo); falls != is_above(line.hi)) {
      places.push_back(root(middle, axis, line.range(axis), falls));
    }
  }

  // Newton's method, which falls back on bisection whenever it would leave the bracket.
  double root(Vector3 point, int axis, Interval bracket, bool falls) const {
    for (int iteration = 0; iteration < 100; ++iteration) {
      const auto at = jet(point);
      ((at[0] > 0) == falls ? bracket.lo : bracket.hi) = point[axis];
      const double step = at[0] / at[1 + axis];
      if (std::abs(step) <= rounding / 4 && std::isfinite(at[1 + axis])) return point[axis] - step;
      point[axis] -= step;
      if (!(bracket.lo < point[axis] && point[axis] < bracket.hi))
        point[axis] = 0.5 * (bracket.lo + bracket.hi);
      if (bracket.width() <= rounding / 16) break;
    }
    return point[axis];
  }

  Formula value_, jet_;
};

/// The formula as a quadric about a point, if its second derivatives are constant.
std::optional<Quadric> as_quadric(Graph& graph, const std::array<NodeId, 4>& nodes, const Vector3& origin) {
  Quadric quadric{origin};
  quadric.level = graph.evaluate(nodes[0], {.coordinates = origin});
  for (const int i : all_axes) {
    quadric.slope[i] = graph.evaluate(nodes[1 + i], {.coordinates = origin});
    for (const int j : all_axes) {
      const NodeId bend = graph.derivative(nodes[1 + i], j);
      if (!graph.is_constant(bend)) return std::nullopt;
      quadric.matrix[i][j] = graph[bend].value / 2;
    }
  }
  return quadric;
}

}  // namespace

std::unique_ptr<Surface> level_surface(Graph& graph, NodeId function, const Brick& bounds) {
  const std::array nodes{function, graph.derivative(function, 0), graph.derivative(function, 1),
                         graph.derivative(function, 2)};
  const bool smooth = std::ranges::none_of(graph.reachable({&function, 1}),
                                           [&](NodeId id) { return is_switch(graph[id].op); });
  const auto first = smooth ? as_quadric(graph, nodes, {}) : std::nullopt;
  if (!first) return std::make_unique<LevelSurface>(graph, nodes, bounds);
  // Expanded again about its centre, a small circle far from the origin keeps all digits of its radius.
  Vector3 center{};
  for (const int axis : all_axes)
    if (first->matrix[axis][axis] != 0) center[axis] = -first->slope[axis] / (2 * first->matrix[axis][axis]);
  return quadric_surface(as_quadric(graph, nodes, center).value_or(*first), bounds);
}

}  // namespace jetspan::detail

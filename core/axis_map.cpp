#include "core/axis_map.h"

#include <algorithm>

namespace jetspan::detail {
namespace {

constexpr double nearly_one = 1 + 1e-15;

}  // namespace

Interval AxisMap::range() const {
  return {kind == Kind::below || kind == Kind::whole ? -1.0 : 0.0, kind == Kind::below ? 0.0 : 1.0};
}

double AxisMap::position(double q) const {
  if (kind == Kind::plain) return q;
  if (kind == Kind::square) return origin + length * q * q;
  return origin + length * q / (1 - (kind == Kind::whole ? q * q : std::abs(q)));
}

double AxisMap::reference(double x) const {
  if (kind == Kind::plain) return x;
  const double d = (x - origin) / length;
  if (kind == Kind::square) return d < 0 ? d : std::sqrt(d);
  if (std::isinf(d)) return std::copysign(1.0, d);
  return kind == Kind::whole ? 2 * d / (1 + std::hypot(1, 2 * d)) : d / (1 + std::abs(d));
}

NodeId AxisMap::gap(Graph& graph, int axis) const {
  const NodeId q = graph.coordinate(axis);
  return graph.make(kind == Kind::below ? Op::add : Op::subtract, graph.constant(nearly_one),
                    kind == Kind::whole ? graph.make(Op::multiply, q, q) : q);
}

NodeId AxisMap::position(Graph& graph, int axis) const {
  const NodeId q = graph.coordinate(axis);
  if (kind == Kind::plain) return q;
  const NodeId share =
      kind == Kind::square ? graph.make(Op::multiply, q, q) : graph.make(Op::divide, q, gap(graph, axis));
  return graph.make(Op::add, graph.constant(origin), graph.make(Op::multiply, graph.constant(length), share));
}

// A product, and no quotient: the flux form would divide the equation by that, and make it infinite.
NodeId AxisMap::slope(Graph& graph, int axis) const {
  const NodeId q = graph.coordinate(axis), one = graph.constant(1);
  if (kind == Kind::plain) return one;
  if (kind == Kind::square) return graph.make(Op::divide, graph.constant(0.5 / length), q);
  const NodeId rest = gap(graph, axis);
  NodeId square = graph.make(Op::multiply, rest, rest);
  if (kind == Kind::whole)
    square =
        graph.make(Op::multiply, square,
                   graph.make(Op::divide, one, graph.make(Op::add, one, graph.make(Op::multiply, q, q))));
  return graph.make(Op::multiply, graph.constant(1 / length), square);
}

}  // namespace jetspan::detail

#include "solve/discrete/trefftz/gauge.h"

namespace jetspan::detail::trefftz {
namespace {

Gauge gauge_of(const Model& model, const Condition& condition) {
  Graph graph = model.graph;
  Gauge gauge;
  NodeId leaf = no_node, read = no_node;
  for (const NodeId id : graph.reachable({&condition.residual, 1})) {
    if (graph[id].op != Op::field && graph[id].op != Op::parameter) continue;
    read = leaf != no_node             ? no_node
           : graph[id].op == Op::field ? id
                                       : model.parameters[gauge.parameter = graph[id].index].integrand;
    leaf = id;
  }
  const bool is_mean = condition.locus.kind == Locus::Kind::once;
  // Only in the plane do the points of the boundary make an exact rule.
  if (read == no_node || graph[read].op != Op::field || graph[read].derivative.order() > 0 ||
      is_mean != (gauge.parameter >= 0) || (is_mean && model.dimension() == 3) ||
      condition.locus.where != no_node || graph.uses(condition.residual).normals)
    throw Declined{"a condition holds at a point, or on an integral"};
  gauge.unknown = graph[read].index;
  Vector3 point{};
  for (const auto [axis, value] : condition.locus.fixed) point[axis] = value;
  if (!is_mean) gauge.point = point;
  const auto with = [&](double value) {
    return graph.evaluate(graph.substitute(condition.residual, {{leaf, graph.constant(value)}}),
                          {.coordinates = point});
  };
  gauge.value = -with(0) / graph.evaluate(graph.partial(condition.residual, leaf), {.coordinates = point});
  return gauge;
}

/// With the level of an unknown's multipoles raised, it is the Laplacian of the result.
MultipoleSum potential_of(const MultipoleSum& solution, int unknown) {
  const Frame& frame = solution.frame();
  std::vector<MultipoleSum::Piece> pieces;
  for (const MultipoleSum::Piece& piece : solution.pieces()) {
    MultipoleSum::Piece& own = pieces.emplace_back();
    own.polynomials.emplace_back().add(inverse_laplacian(piece.polynomials[unknown], frame.dimension),
                                       frame.unit * frame.unit);
    for (const Expansion& expansion : piece.expansions) {
      Multipoles sum;
      sum.add(expansion.unknowns[unknown], expansion.radius * expansion.radius);
      if (sum.empty()) continue;
      if (expansion.family.lambda != 0.0) throw Declined{"a condition holds on the mean of a wave"};
      for (auto& term : sum.terms) ++term.key.level;
      own.expansions.push_back({expansion.family, expansion.center, expansion.radius, {sum}});
    }
  }
  return {frame, solution.parts(), std::move(pieces)};
}

}  // namespace

std::vector<Gauge> gauges_of(const Model& model) {
  std::vector<Gauge> gauges;
  std::vector<NodeId> others;
  for (const Condition& condition : model.conditions) {
    if (is_isolated(model, condition))
      gauges.push_back(gauge_of(model, condition));
    else
      others.push_back(condition.residual);
  }
  for (const Equation& equation : model.equations) others.push_back(equation.residual);
  for (const NodeId id : model.graph.reachable(others)) {
    const Node& node = model.graph[id];
    const bool is_free = node.op == Op::field && node.derivative.order() == 0 &&
                         std::ranges::count(gauges, node.index, &Gauge::unknown) > 0;
    if (is_free || (node.op == Op::parameter && model.parameters[node.index].kind != Parameter::Kind::blur))
      throw Declined{"a condition holds at a point, or on an integral"};
  }
  for (const Gauge& gauge : gauges)
    if (std::ranges::count(gauges, gauge.unknown, &Gauge::unknown) > 1 || !std::isfinite(gauge.value) ||
        model.domain.is_open())
      throw Declined{"a condition holds at a point, or on an integral"};
  return gauges;
}

// By the divergence theorem, the integral of laplace(w) is that of w's normal derivative, and the volume that
// of x . n / d.
double level_of(const MultipoleSum& solution, const Gauge& gauge, std::span<const Batch> boundary) {
  const int dimension = solution.frame().dimension;
  if (gauge.point) {
    const Points point{dimension, {gauge.point->begin(), gauge.point->begin() + dimension}};
    const Slot value{gauge.unknown};
    return solution.jets(solution.piece_at(point[0]), point, {&value, 1})(0, 0);
  }
  const MultipoleSum potential = potential_of(solution, gauge.unknown);
  std::vector<Slot> gradient;
  for (int axis = 0; axis < dimension; ++axis) gradient.push_back({0, MultiIndex().plus(axis)});
  double integral = 0, volume = 0;
  for (const Batch& batch : boundary)
    for (int side = 0; side < 2 && batch.parts[side] >= 0; ++side) {
      const Matrix slopes = potential.jets(batch.parts[side], batch.points, gradient);
      for (Index i = 0; i < batch.points.size(); ++i)
        for (int axis = 0; axis < dimension; ++axis) {
          const double area =
              (side == 0 ? 1 : -1) * batch.points.weights[i] * batch.points.normals[i * dimension + axis];
          integral += area * slopes(axis, i);
          volume += area * (batch.points[i][axis] - solution.frame().origin[axis]) / dimension;
        }
    }
  return integral / volume;
}

std::shared_ptr<const MultipoleSum> levelled(const MultipoleSum& solution, std::span<const Gauge> gauges,
                                             std::span<const Batch> boundary) {
  std::vector<MultipoleSum::Piece> pieces = solution.pieces();
  for (const Gauge& gauge : gauges) {
    const Polynomial shift = constant_polynomial(gauge.value - level_of(solution, gauge, boundary));
    for (MultipoleSum::Piece& piece : pieces) piece.polynomials[gauge.unknown].add(shift);
  }
  return std::make_shared<const MultipoleSum>(solution.frame(), solution.parts(), std::move(pieces));
}

}  // namespace jetspan::detail::trefftz

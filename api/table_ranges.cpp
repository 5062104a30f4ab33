#include "api/table_ranges.h"

#include <fmt/format.h>

#include "autodiff/tape.h"
#include "core/collocation.h"
#include "core/sampling.h"
#include "solve/solution/describe.h"

namespace jetspan::detail {
namespace {

constexpr Index inner_samples = 4000, outer_samples = 400;
/// Of a table's range: rounding, and how many times its error a solution may overshoot on average.
constexpr double slack = 1e-9, overshoot = 3;

/// The test under which `root` reads a node: the branches that lead to it are taken.
NodeId guard_of(Graph& graph, NodeId root, NodeId node) {
  std::unordered_map<NodeId, NodeId> guards{{root, graph.constant(1)}};
  const std::vector<NodeId> nodes = graph.reachable({&root, 1});
  for (auto id = nodes.rbegin(); id != nodes.rend() && *id > node; ++id) {
    const Node parent = graph[*id];
    for (int k = 0; k < operand_count(parent.op); ++k) {
      NodeId guard = guards[*id];
      if (parent.op == Op::select && k > 0)
        guard = graph.make(Op::logical_and, guard,
                           k == 1 ? parent.operands[0] : graph.make(Op::logical_not, parent.operands[0]));
      if (const auto [entry, is_new] = guards.try_emplace(parent.operands[k], guard);
          !is_new && entry->second != guard)
        entry->second = graph.make(Op::logical_or, entry->second, guard);
    }
  }
  return guards.contains(node) ? guards[node] : graph.constant(0);
}

/// A derivative of a table is another node, so what stands under a derivative counts too.
NodeId guard_in(Scope& scope, NodeId written, NodeId node) {
  NodeId guard = guard_of(scope.graph(), scope.expand(written), node);
  for (const Marker& marker : scope.all_markers_in(written))
    if (marker.argument != no_node && scope.graph().is_zero(guard))
      guard = guard_of(scope.graph(), scope.expand(marker.argument), node);
  return guard;
}

/// With the ends of the ranges, which a table is most likely to miss.
Points points_on(const Model& model, const std::optional<Locus>& locus) {
  Random random(1);
  if (locus && locus->kind == Locus::Kind::once) return {model.dimension()};
  Points points = locus ? sample_locus(model, *locus, outer_samples, Sampling::halton, random)
                        : sample_interior(model.domain, inner_samples, Sampling::halton, random);
  const Box& bounds = model.domain.bounds();
  for (int axis = model.domain.shape_dimension(); axis < model.dimension() && !points.empty(); ++axis) {
    if (locus && (axis != model.time_axis || locus->where != no_node ||
                  std::ranges::count(locus->fixed, axis, &Locus::Fixed::axis) > 0))
      continue;
    for (const int end : {0, 1})
      points[(2 * axis + end) % points.size()][axis] = (end == 0 ? bounds.lo : bounds.hi)[axis];
  }
  return points;
}

}  // namespace

void check_table_ranges(const Compiled& problem, const Mode* mode, double uncertainty) {
  if (problem.scope.table_uses().empty()) return;
  Scope scope = problem.scope;
  Graph& graph = scope.graph();
  const Model& model = problem.model;
  std::vector<double> parameters(scope.marker_count(), NAN);
  if (mode != nullptr) std::copy_n(mode->parameters.begin(), scope.constant_count(), parameters.begin());
  for (const auto& [written, locus] : problem.tabulated) {
    std::optional<Points> points;
    for (const TableUse& table : problem.scope.table_uses()) {
      const NodeId guard =
          table.holds_outside ? graph.constant(0) : guard_in(scope, written, scope.expand(table.node));
      for (int k = 0; k < table.grid->argument_count() && !graph.is_zero(guard); ++k) {
        const std::array nodes{scope.expand(table.arguments[k]), guard};
        const auto is_solved = [&](NodeId id) { return graph.uses(id).fields || graph.uses(id).parameters; };
        if (std::ranges::any_of(nodes, is_solved) != (mode != nullptr)) continue;
        if (!points) points = points_on(model, locus);
        const Tape tape(graph, nodes, Tape::Derivatives::none);
        const Matrix values = tape.run(*points,
                                       mode != nullptr ? mode->field.evaluate(*points, tape.slots())
                                                       : Matrix(0, points->size()),
                                       parameters)
                                  .values;
        const double first = table.grid->knots[k].front(), last = table.grid->knots[k].back();
        const auto excess = [&](Index i) {
          return values(1, i) == 0
                     ? 0
                     : std::fmax(0, std::max(first - values(0, i), values(0, i) - last) / (last - first));
        };
        Index worst = 0;
        double squares = 0;
        for (Index i = 0; i < points->size(); ++i) {
          squares += excess(i) * excess(i) / static_cast<double>(points->size());
          if (excess(i) > excess(worst)) worst = i;
        }
        if (!(std::sqrt(squares) > slack + overshoot * uncertainty)) continue;
        const std::string message = fmt::format(
            "the table '{}' is read at {:.6g} (near {}), but {} runs from {:.6g} to {:.6g}; add rows, or let "
            "it keep its last value with outside = \"hold\"",
            table.grid->name, values(0, worst), describe_point(model, (*points)[worst]),
            table.grid->argument_count() == 1 ? "it" : fmt::format("its argument {}", k + 1), first, last);
        if (const std::optional<Origin> origin = scope.origin(table.node)) fail(*origin, message);
        throw InputError(message);
      }
    }
  }
}

}  // namespace jetspan::detail

// Sources at a point or along a line: products of deltas in an equation, and deltas in a condition on the
// flux.

#include <fmt/format.h>

#include <algorithm>

#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

std::vector<Marker> deltas_in(Draft& draft, NodeId root) {
  std::vector<Marker> markers = draft.scope.markers_in(root);
  std::erase_if(markers, [](const Marker& marker) { return marker.kind != Marker::Kind::delta; });
  return markers;
}

NodeId without_deltas(Draft& draft, NodeId root) {
  std::unordered_map<NodeId, NodeId> zeros;
  for (const Marker& delta : deltas_in(draft, root)) zeros[delta.leaf] = draft.graph().constant(0);
  return draft.graph().substitute(root, zeros);
}

void add_load(Draft& draft, const Residual& written, PointLoad load, std::vector<PointLoad>& loads) {
  const Model& model = draft.model;
  const Uses uses = draft.graph().uses(load.strength = draft.scope.expand(load.strength));
  if (draft.graph().is_zero(load.strength)) return;
  if (uses.fields || uses.normals)
    fail(written.origin(),
         "the strength of a source at a point cannot use an unknown, which is infinite there, or a normal");
  std::vector<double> point = model.domain.bounds().lo;
  for (const auto [axis, value] : load.place) point[axis] = value;
  if (std::ssize(load.place) + (model.time_axis ? 1 : 0) == model.dimension() &&
      !model.domain.contains(point))
    fail(written.origin(), fmt::format("the source at {} is outside the domain", point_text(model, point)));
  draft.require_weak(written.origin(), "a source at a point or along a line");
  loads.push_back(std::move(load));
}

/// Adds the terms of `load.strength` that fix two axes or more. Each product is taken once, in the order of
/// its axes.
void add_products(Draft& draft, const Residual& written, const PointLoad& load, int last_axis,
                  std::vector<PointLoad>& loads) {
  Graph& graph = draft.graph();
  if (load.place.size() > 1)
    add_load(draft, written, {load.place, load.equation, without_deltas(draft, load.strength)}, loads);
  for (const Marker& delta : deltas_in(draft, load.strength)) {
    if (std::ranges::count(load.place, delta.axis, &Locus::Fixed::axis) > 0)
      fail(written.origin(), "a product of deltas needs each along another axis");
    const NodeId factor = graph.partial(load.strength, delta.leaf);
    if (delta.axis == draft.model.time_axis && !(load.place.empty() && deltas_in(draft, factor).empty()))
      fail(written.origin(),
           "a source at a point cannot be an impulse in time as well; use a narrow bump for one of the two");
    for (const Load& root : delta.axis > last_axis ? draft.loads : std::vector<Load>()) {
      if (root.leaf != delta.leaf) continue;
      PointLoad next{load.place, load.equation,
                     graph.make(Op::multiply, graph.constant(root.strength), factor)};
      next.place.push_back({root.axis, root.position});
      add_products(draft, written, next, delta.axis, loads);
    }
  }
}

/// The factor by which a flux has the slopes of a condition, or nothing if it is no multiple of them.
std::optional<NodeId> slope_ratio(Draft& draft, NodeId flux, NodeId condition) {
  Graph& graph = draft.graph();
  const Box& bounds = draft.model.domain.bounds();
  const std::vector<double> parameters(draft.scope.marker_count(), 0.7);
  std::vector<double> point;
  for (int axis = 0; axis < bounds.dimension(); ++axis)
    point.push_back(std::lerp(bounds.lo[axis], bounds.hi[axis], 0.4321));
  std::optional<NodeId> ratio;
  std::vector<double> values;
  for (const Slot slot : graph.slots(std::array{flux, condition})) {
    if (slot.derivative.order() == 0) continue;
    const NodeId leaf = graph.field(slot), above = graph.partial(flux, leaf),
                 below = graph.partial(condition, leaf);
    if (graph.is_zero(above) || graph.is_zero(below)) return std::nullopt;
    ratio = above == below ? graph.constant(1) : graph.make(Op::divide, above, below);
    values.push_back(graph.evaluate(
        *ratio, {.coordinates = point, .parameters = parameters, .field = [](Slot) { return 0.7; }}));
    if (!(std::abs(values.back() / values.front() - 1) < 1e-9)) return std::nullopt;
  }
  return ratio;
}

}  // namespace

void take_point_loads(Draft& draft) {
  Graph& graph = draft.graph();
  for (int e = 0; e < std::ssize(draft.equations); ++e) {
    Residual& equation = draft.equations[e];
    const std::size_t before = draft.extras.loads.size();
    add_products(draft, equation, {{}, e, equation.node}, -1, draft.extras.loads);
    if (draft.extras.loads.size() == before) continue;
    NodeId rest = without_deltas(draft, equation.node);
    for (const Marker& delta : deltas_in(draft, equation.node))
      rest = graph.make(Op::add, rest,
                        graph.make(Op::multiply, delta.leaf,
                                   without_deltas(draft, graph.partial(equation.node, delta.leaf))));
    equation.node = rest;
  }
}

// If F . n less r times the condition has no slopes, then the condition's deltas times -r are a flux into the
// domain.
void add_boundary_loads(Draft& draft) {
  Graph& graph = draft.graph();
  const Box& bounds = draft.model.domain.bounds();
  for (const Residual& condition : draft.loaded_conditions) {
    const std::vector<Locus::Fixed>& fixed = condition.locus.fixed;
    const auto is_at = [&](const std::vector<double>& ends) {
      return fixed.size() == 1 && fixed[0].value == ends[fixed[0].axis];
    };
    if (!(is_at(bounds.lo) || is_at(bounds.hi)) || fixed[0].axis == draft.model.time_axis ||
        !draft.model.flux_form)
      fail(condition.origin(),
           "in a condition, delta is a flux through an end of a range, as in \"u_n = delta(x - 0.5) at y = "
           "0\", of "
           "a problem of second order; otherwise use a narrow bump such as exp(-(x/w)^2)/(w*sqrt(pi))");
    FluxForm& form = *draft.model.flux_form;  // NOLINT(bugprone-unchecked-optional-access)
    const NodeId outward = graph.constant(is_at(bounds.hi) ? 1 : -1);
    std::unordered_map<NodeId, NodeId> normal;
    for (int axis = 0; axis < bounds.dimension(); ++axis)
      normal[graph.normal(axis)] = axis == fixed[0].axis ? outward : graph.constant(0);
    const NodeId written = graph.substitute(condition.node, normal);
    bool is_matched = false;
    for (int e = 0; e < std::ssize(form.sources); ++e) {
      const auto ratio = slope_ratio(draft, graph.make(Op::multiply, outward, form.fluxes[e][fixed[0].axis]),
                                     draft.scope.expand(written));
      if (!ratio) continue;
      is_matched = true;
      NodeId strength = graph.make(Op::multiply, graph.make(Op::negate, *ratio), written);
      if (condition.locus.where != no_node)
        strength = graph.make(Op::select, graph.substitute(condition.locus.where, normal), strength,
                              graph.constant(0));
      add_products(draft, condition, {fixed, e, strength}, -1, form.loads);
    }
    if (!is_matched)
      fail(condition.origin(),
           "delta can stand only in a condition on the flux of an equation, such as k*T_n or a traction");
  }
}

}  // namespace jetspan::detail

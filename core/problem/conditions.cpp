#include <fmt/format.h>

#include <algorithm>

#include "core/language/limits.h"
#include "core/problem/draft.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

int axis_named(const Draft& draft, const Statement& statement, const Statement::Name& name) {
  if (const auto axis = draft.scope.axis_of(name.name)) return *axis;
  fail(statement.syntax->text, name.offset,
       fmt::format("'{}' is no coordinate{}", name.name,
                   suggestion_or_list(name.name, draft.model.coordinates, "the coordinates are")));
}

bool has_boundary(const Domain& domain, int axis) {
  return axis < domain.shape_dimension() || domain.ranges()[axis - domain.shape_dimension()].has_boundary;
}

bool is_inner_shape(const Draft& draft, const std::string& name) {
  return !draft.scope.is_of_domain(name) &&
         std::ranges::any_of(draft.description.shapes,
                             [&](const ShapeEntry& shape) { return shape.name.value == name; });
}

std::vector<std::string> boundary_parts(const Draft& draft, const Statement& statement) {
  std::vector<std::string> known = draft.model.domain.part_names();
  known.emplace_back("boundary");
  std::vector<std::string> parts;
  for (const auto& [name, offset, value] : statement.names) {
    if (is_inner_shape(draft, name)) continue;
    if (std::ranges::count(known, name) == 0)
      fail(statement.syntax->text, offset,
           known.size() == 1 && suggestion(name, known).empty()
               ? fmt::format(
                     "'{}' is no part of the boundary; write 'on boundary', or one side as 'at {} = {}'",
                     name, draft.model.coordinates[0], draft.model.domain.bounds().lo[0])
               : fmt::format("'{}' is no part of the domain's boundary{}", name,
                             suggestion_or_list(name, known, "the parts are")));
    parts.push_back(name);
  }
  if (std::ranges::count(parts, "boundary") > 0) parts.clear();
  return parts;
}

std::vector<Locus::Fixed> fixed_coordinates(Draft& draft, const Statement& statement,
                                            const std::vector<Value>& values) {
  const Box& bounds = draft.model.domain.bounds();
  std::vector<Locus::Fixed> fixed;
  for (const Statement::Name& name : statement.names) {
    const Origin origin{statement.syntax, name.offset};
    const int axis = axis_named(draft, statement, name);
    if (std::ranges::count(fixed, axis, &Locus::Fixed::axis) > 0)
      fail(origin, fmt::format("{} is fixed twice; write a condition of its own for each place", name.name));
    const std::optional<double> known = draft.scope.reference(axis, values[name.value], origin);
    if (!known)
      fail(origin,
           fmt::format("the range of {} moves, so a condition can hold only at one of its ends, written as "
                       "under [domain]",
                       name.name));
    double value = known.value_or(0);
    for (const double end : {bounds.lo[axis], bounds.hi[axis]})
      if (std::abs(value - end) <= draft.model.rounding(axis)) value = end;
    if (value < bounds.lo[axis] || value > bounds.hi[axis])
      fail(origin, fmt::format("this condition selects no point: {0} = {1} is outside the domain, where {0} "
                               "runs from {2} to {3}",
                               name.name, value, bounds.lo[axis], bounds.hi[axis]));
    fixed.push_back({axis, value});
  }
  std::ranges::sort(fixed, {}, &Locus::Fixed::axis);
  return fixed;
}

NodeId where_test(Draft& draft, const Statement& statement, Value value) {
  const Origin origin{statement.syntax, statement.syntax->nodes[statement.where].offset};
  if (!value.is_test) fail(origin, "'where' needs a test, such as y < 1");
  const Traits traits = draft.scope.traits(value.re);
  const Uses uses = draft.graph().uses(traits.expansion);
  if (uses.fields || uses.parameters || traits.delta)
    fail(origin,
         "a test after 'where' may use coordinates and normals, but nothing that is solved for; put "
         "if(test, a, b) in the equation instead");
  return traits.expansion;
}

Locus locus_of(Draft& draft, const Statement& statement, const std::vector<Value>& values) {
  Locus locus{.kind = Locus::Kind::once};
  if (statement.region >= 0)
    fail(statement.syntax->text, statement.place_offset,
         "a condition holds 'on' a boundary or 'at' a plane, and 'where inside(NAME)' narrows that; what "
         "holds 'in' a region goes under 'equations'");
  if (statement.kind == Statement::Kind::elsewhere) locus = {};
  if (statement.kind == Statement::Kind::on)
    locus = {Locus::Kind::boundary, boundary_parts(draft, statement)};
  if (statement.kind == Statement::Kind::at)
    locus = {.kind = Locus::Kind::slice, .fixed = fixed_coordinates(draft, statement, values)};
  if (locus.kind == Locus::Kind::boundary && locus.parts.empty() && draft.model.domain.is_open())
    locus.parts = draft.model.domain.part_names();
  if (statement.where >= 0) locus.where = where_test(draft, statement, values[statement.where]);
  return locus;
}

// The parts of the normal that are constant on a locus.
std::unordered_map<NodeId, NodeId> known_normal(Draft& draft, const Residual& condition) {
  const Domain& domain = draft.model.domain;
  std::vector<Locus::Fixed> ends;
  bool may_be_on_shape = condition.locus.kind == Locus::Kind::boundary;
  for (const auto& [axis, value] : condition.locus.fixed) {
    if (axis < domain.shape_dimension())
      may_be_on_shape = true;
    else if (has_boundary(domain, axis) &&
             (value == domain.bounds().lo[axis] || value == domain.bounds().hi[axis]))
      ends.push_back({axis, value == domain.bounds().lo[axis] ? -1.0 : 1.0});
  }
  const Origin origin{condition.syntax, condition.place_offset};
  if (ends.size() > 1) fail(origin, "a corner has no single normal; name the derivative, as in u_x");
  if (ends.empty() && !may_be_on_shape)
    fail(origin,
         fmt::format(
             "this place is no boundary in space, so it has no normal; name the derivative, as in u_{}",
             draft.model.coordinates[condition.locus.fixed[0].axis]));
  Graph& graph = draft.graph();
  std::unordered_map<NodeId, NodeId> known;
  for (int axis = 0; axis < domain.dimension(); ++axis)
    if (!ends.empty() || !has_boundary(domain, axis))
      known[graph.normal(axis)] = graph.constant(!ends.empty() && ends[0].axis == axis ? ends[0].value : 0);
  return known;
}

void add_condition(Draft& draft, Residual condition) {
  Graph& graph = draft.graph();
  const Traits traits = draft.scope.traits(condition.node);
  const Uses uses = graph.uses(traits.expansion);
  if (traits.delta) draft.loaded_conditions.push_back(condition);
  if (!uses.fields && !uses.parameters) fail(condition.origin(), "this condition involves no unknown");
  if (condition.locus.kind == Locus::Kind::once &&
      (uses.fields || (uses.axes & ~traits.rest) != 0 || uses.normals))
    fail({condition.syntax, condition.syntax->text.value.size()},
         fmt::format("say where this condition holds: add 'on boundary' or, say, 'at {} = {}'",
                     draft.model.coordinates.back(), draft.model.domain.bounds().lo.back()));
  condition.node = traits.expansion;
  NodeId& where = condition.locus.where;
  if (uses.normals || (where != no_node && graph.uses(where).normals)) {
    const auto known = known_normal(draft, condition);
    condition.node = graph.substitute(condition.node, known);
    if (where != no_node) where = graph.substitute(where, known);
  }
  draft.conditions.push_back(std::move(condition));
}

// For each unknown, the derivatives of it that anything reads.
std::vector<std::vector<MultiIndex>> derivatives_read(Draft& draft) {
  std::vector<NodeId> roots;
  for (const auto* residuals : {&draft.equations, &draft.conditions}) {
    for (const Residual& residual : *residuals) {
      roots.push_back(draft.scope.expand(residual.node));
      for (const Marker& marker : draft.scope.markers_in(residual.node)) {
        if (marker.kind == Marker::Kind::mean || marker.kind == Marker::Kind::reduction)
          roots.push_back(marker.argument);
        if (marker.kind == Marker::Kind::delta)
          roots.push_back(draft.scope.expand(draft.graph().partial(residual.node, marker.leaf)));
      }
    }
  }
  for (const Joint& joint : draft.extras.joints)
    if (!draft.scope.traits(joint.residual).jump) roots.push_back(joint.residual);
  std::vector<std::vector<MultiIndex>> read(draft.model.unknowns.size());
  for (const Slot& slot : draft.graph().slots(roots)) read[slot.unknown].push_back(slot.derivative);
  for (const Observations& data : draft.model.observations) read[data.unknown].emplace_back();
  // A value that multiplies a jump under a derivative vanishes from the expansion, yet it is no free level.
  Graph& graph = draft.graph();
  for (const Break& plane : draft.model.breaks)
    for (const Matching& matching : plane.matchings)
      for (const Slot& slot : graph.slots({&matching.quantity, 1}))
        if (slot.derivative == MultiIndex() &&
            draft.scope.traits(graph.partial(matching.quantity, graph.field(slot))).switches)
          read[slot.unknown].emplace_back();
  return read;
}

void add_gauge(Draft& draft, int unknown, const std::vector<MultiIndex>& read) {
  Model& model = draft.model;
  const std::string& name = model.unknowns[unknown];
  std::vector<int> pinned;  // The axes along which the level cannot vary.
  for (int axis = 0; axis < model.dimension(); ++axis) {
    const bool pure =
        std::ranges::any_of(read, [&](MultiIndex index) { return index[axis] == index.order(); });
    const bool periodic = std::ranges::count(model.periodic_axes, axis) > 0;
    if (pure && axis == model.time_axis && !periodic) return;  // An initial value is missing.
    if (pure || has_boundary(model.domain, axis) || (periodic && axis != model.time_axis))
      pinned.push_back(axis);
  }
  if (pinned.empty()) return;

  Residual gauge{.node = draft.graph().field({unknown})};
  std::string text = fmt::format("mean({}) = 0", name);
  if (std::ssize(pinned) == model.dimension()) {
    gauge.node = draft.scope.mean(gauge.node);
    gauge.locus.kind = Locus::Kind::once;
  } else {
    const std::vector<double> point = inner_point(model.domain);
    gauge.locus.kind = Locus::Kind::slice;
    text = name + " = 0 at";
    for (const int axis : pinned) {
      text += fmt::format("{} {} = {}", gauge.locus.fixed.empty() ? "" : ",", model.coordinates[axis],
                          point[axis]);
      gauge.locus.fixed.push_back({axis, point[axis]});
    }
  }
  model.notes.push_back(fmt::format(
      "only derivatives of {} appear, which leaves its level free; it is fixed by {}", name, text));
  gauge.syntax = std::make_shared<const Syntax>(Syntax{{text}});
  draft.conditions.push_back(std::move(gauge));
}

}  // namespace

std::vector<double> inner_point(const Domain& domain) {
  std::vector<double> point;
  for (int axis = 0; axis < domain.dimension(); ++axis) point.push_back(domain.bounds().center(axis));
  if (domain.contains(point)) return point;
  Random random(1);
  return sample_interior(domain, 1, Sampling::random, random).coordinates;
}

void add_periodic_axes(Draft& draft, std::span<const Statement> statements) {
  std::vector<int>& axes = draft.model.periodic_axes;
  for (const Statement& statement : statements) {
    if (statement.kind != Statement::Kind::periodic) continue;
    for (const Statement::Name& name : statement.names) {
      const int axis = axis_named(draft, statement, name);
      if (std::ranges::none_of(draft.model.orders, [&](const auto& orders) { return orders[axis] > 0; }))
        fail(statement.syntax->text, name.offset,
             fmt::format("no equation has a derivative along {}, so it is a parameter and cannot be periodic",
                         name.name));
      if (std::ranges::count(axes, axis) == 0) axes.push_back(axis);
    }
  }
  std::ranges::sort(axes);
}

bool reaches_axis(const Draft& draft) {
  if (!draft.description.axisymmetric) return false;
  const int radius = draft.scope.space()[0];
  const AxisMap map = draft.model.map_of(radius);
  return map.moves ? draft.graph().is_zero(draft.scope.ends(radius)[0])
                   : map.position(draft.model.domain.bounds().lo[radius]) <= draft.model.rounding(radius);
}

void add_conditions(Draft& draft, std::span<const Statement> statements) {
  for (const Statement& statement : statements) {
    if (statement.kind >= Statement::Kind::periodic) continue;
    const std::vector<Value> values = draft.scope.lower(statement.syntax);
    Locus locus = locus_of(draft, statement, values);
    if (locus.kind == Locus::Kind::boundary && reaches_axis(draft)) {  // The axis is inside the solid.
      Graph& graph = draft.graph();
      const int radius = draft.scope.space()[0];
      const NodeId clear =
          graph.make(Op::less, graph.constant(draft.model.rounding(radius)), graph.coordinate(radius));
      locus.where = locus.where == no_node ? clear : graph.make(Op::logical_and, locus.where, clear);
    }
    for (const NodeId node : real_residuals(draft.scope, statement, values))
      if (const Residual condition{.node = node,
                                   .syntax = statement.syntax,
                                   .locus = locus,
                                   .place_offset = statement.place_offset,
                                   .is_elsewhere = statement.kind == Statement::Kind::elsewhere};
          add_joint(draft, statement, condition))
        add_condition(draft, condition);
    if (std::ssize(draft.conditions) > std::ptrdiff_t{2} * max_conditions)
      fail(statement.syntax->text,
           fmt::format("the conditions make more than {} real relations, which is the limit",
                       2 * max_conditions));
  }
}

void skip_periodic_faces(Draft& draft) {
  Graph& graph = draft.graph();
  const Domain& domain = draft.model.domain;
  for (const int axis : draft.model.periodic_axes) {
    if (axis >= domain.shape_dimension()) continue;
    const NodeId x = graph.coordinate(axis);
    const NodeId above =
        graph.make(Op::less, graph.constant(domain.bounds().lo[axis] + draft.model.rounding(axis)), x);
    const NodeId below =
        graph.make(Op::less, x, graph.constant(domain.bounds().hi[axis] - draft.model.rounding(axis)));
    const NodeId between = graph.make(Op::logical_and, above, below);
    for (Residual& condition : draft.conditions) {
      NodeId& where = condition.locus.where;
      if (condition.locus.kind == Locus::Kind::boundary)
        where = where == no_node ? between : graph.make(Op::logical_and, where, between);
    }
  }
}

void add_gauges(Draft& draft) {
  if (draft.model.eigen || draft.model.domain.is_open()) return;
  const std::vector<std::vector<MultiIndex>> read = derivatives_read(draft);
  for (int unknown = 0; unknown < draft.model.unknown_count(); ++unknown)
    if (std::ranges::count(read[unknown], MultiIndex()) == 0) add_gauge(draft, unknown, read[unknown]);
}

}  // namespace jetspan::detail

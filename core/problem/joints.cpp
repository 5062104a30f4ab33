// Conditions on surfaces inside the domain.

#include <fmt/format.h>

#include <algorithm>

#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

/// The region of those unknowns in a condition that have one.
NodeId region_read(const Draft& draft, const Residual& condition, std::span<const Slot> slots) {
  NodeId found = no_node;
  for (const Slot slot : slots) {
    const NodeId region = draft.model.region_of(slot.unknown);
    if (region != no_node && found != no_node && region != found)
      fail(condition.origin(),
           "this reads unknowns of two regions; make them one unknown with an equation in each region, and "
           "state a step between them with jump");
    if (region != no_node) found = region;
  }
  return found;
}

/// A box's sides may lie on the boundary.
void add_sides(Draft& draft, Residual condition, const std::string& name) {
  const auto shape = std::ranges::find_if(draft.description.shapes,
                                          [&](const ShapeEntry& own) { return own.name.value == name; });
  if (shape->type != ShapeEntry::Type::box || !shape->rotate.empty()) return;
  Graph& graph = draft.graph();
  const Box& bounds = draft.model.domain.bounds();
  const NodeId region = draft.scope.region(name);
  for (std::size_t k = 0; k < shape->first.size(); ++k)
    for (const Text* end : {&shape->first[k], &shape->second[k]}) {
      const int axis = draft.scope.space()[k];
      const double position =
          draft.scope.number(*end) + (shape->move.empty() ? 0 : draft.scope.number(shape->move[k]));
      for (const double side : {bounds.lo[axis], bounds.hi[axis]}) {
        if (std::abs(position - side) > draft.model.rounding(axis) ||
            std::ranges::count(draft.model.periodic_axes, axis) > 0)
          continue;
        Residual& added = draft.on_sides.emplace_back(condition);
        const NodeId across = graph.substitute(region, {{graph.coordinate(axis), graph.constant(position)}}),
                     where = condition.locus.where;
        added.locus = {.kind = Locus::Kind::slice,
                       .fixed = {{axis, side}},
                       .where = where == no_node ? across : graph.make(Op::logical_and, where, across)};
      }
    }
}

}  // namespace

bool add_joint(Draft& draft, const Statement& statement, const Residual& written) {
  Graph& graph = draft.graph();
  Residual condition = written;
  const Traits traits = draft.scope.traits(condition.node);
  condition.node = traits.expansion;
  const Origin place{condition.syntax, condition.place_offset};
  const std::vector<Slot> slots = graph.slots({&condition.node, 1});
  const NodeId region = region_read(draft, condition, slots);
  const std::optional<int> time = draft.model.time_axis;

  std::vector<NodeId> sides;
  bool on_boundary = statement.kind != Statement::Kind::on && !traits.jump;
  for (const Statement::Name& name :
       statement.kind == Statement::Kind::on ? statement.names : std::vector<Statement::Name>()) {
    const bool is_part = draft.scope.is_of_domain(name.name),
               is_shape = name.name != "boundary" && name.name.find('.') == std::string::npos;
    on_boundary = on_boundary || (is_part && !traits.jump);
    if (!is_shape || (is_part && !traits.jump && region == no_node)) continue;
    sides.push_back(draft.scope.region(name.name));
    if (!is_part && !traits.jump && region != no_node) add_sides(draft, condition, name.name);
  }
  if (const std::vector<Locus::Fixed>& fixed = condition.locus.fixed;
      fixed.size() == 1 && fixed[0].axis != time && (traits.jump || region != no_node)) {
    const auto [axis, value] = fixed[0];
    if (value != draft.model.domain.bounds().lo[axis] && value != draft.model.domain.bounds().hi[axis]) {
      sides.push_back(graph.make(Op::less, graph.coordinate(axis), graph.constant(value)));
      on_boundary = false;
    }
  }
  if (sides.empty() && traits.jump)
    fail(
        place,
        "jump needs a surface inside the domain: add 'on NAME' for a shape, or a plane such as 'at x = 0.5'");
  if (sides.empty()) return true;

  const NodeId where = condition.locus.where;
  if (traits.delta || traits.mean ||
      std::ranges::any_of(slots, [&](Slot slot) { return time && slot.derivative[*time] > 0; }))
    fail(condition.origin(),
         "a condition on a surface inside the domain cannot have delta, an integral or a rate");
  if (where != no_node &&
      (graph.uses(where).normals || (time && (graph.uses(where).axes >> *time & 1U) != 0)))
    fail(place, "on a surface inside the domain, 'where' may use only the coordinates of space");
  if (!traits.jump && region == no_node && traits.order > 0)
    fail(place,
         "this surface is inside the domain, where the flux is continuous and only a value or a jump can be "
         "given. To make it a boundary, subtract the shape under [domain], or give the unknown a region");
  draft.require_weak(place, "a condition on a surface inside the domain");
  for (const NodeId inside : sides)
    for (const NodeId side : {inside, graph.make(Op::logical_not, inside)})
      if (side == inside || !traits.jump)
        draft.extras.joints.push_back(
            {condition.node, side, where == no_node ? side : graph.make(Op::logical_and, side, where)});
  return on_boundary;
}

}  // namespace jetspan::detail

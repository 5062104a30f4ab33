#include <fmt/format.h>

#include <algorithm>

#include "core/language/counted.h"
#include "core/language/limits.h"
#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

void add_equation(Draft& draft, const Text& text) {
  const Statement statement = parse_statement(text);
  if (statement.kind != Statement::Kind::everywhere)
    fail(text, statement.place_offset, "an equation holds in the whole domain; move this to 'conditions'");
  const std::vector<Value> values = draft.scope.lower(statement.syntax);
  const NodeId region = statement.region < 0 ? no_node : values[statement.region].re;
  if (region != no_node)
    draft.require_weak({statement.syntax, statement.place_offset}, "an equation of one region");
  for (const NodeId node : real_residuals(draft.scope, statement, values)) {
    const Traits traits = draft.scope.traits(node);
    const Uses uses = draft.graph().uses(traits.expansion);
    if (traits.jump)
      fail(text, 0, "jump belongs in a condition on the surface, such as \"k*T_n = h*jump(T) on core\"");
    if (uses.normals)
      fail(text, 0,
           "an equation holds inside the domain, where there is no normal; u_n and nx belong in conditions "
           "on the boundary");
    if (!uses.fields && !traits.mean)
      fail(text, 0,
           draft.model.complex ? "the real or the imaginary part of this equation involves no unknown"
                               : "this equation involves no unknown");
    draft.equations.push_back({.node = node, .syntax = statement.syntax, .region = region});
  }
}

void set_orders(Draft& draft) {
  Model& model = draft.model;
  std::vector<NodeId> roots;
  for (const Residual& equation : draft.equations) roots.push_back(draft.scope.expand(equation.node));
  model.orders.assign(model.unknowns.size(), std::vector<int>(model.coordinates.size()));
  std::vector<bool> appears(model.unknowns.size());
  for (const Slot slot : draft.graph().slots(roots)) appears[slot.unknown] = true;
  for (const NodeId root : roots) raise_orders(draft, root);
  for (int k = 0; k < std::ssize(appears); ++k)
    if (!appears[k] && draft.scope.axes_of(k) == axes_below(model.coordinates.size()))
      fail(draft.description.unknowns[model.complex ? k / 2 : k],
           fmt::format(
               "the unknown '{}' appears in no equation; a constant that is to be found goes under [fit]",
               model.unknowns[k]));
}

bool has_condition_at(const Draft& draft, int axis) {
  return std::ranges::any_of(draft.conditions, [&](const Residual& condition) {
    return condition.locus.fixed.size() == 1 && condition.locus.fixed[0].axis == axis;
  });
}

}  // namespace

std::vector<NodeId> real_residuals(Scope& scope, const Statement& statement,
                                   const std::vector<Value>& values) {
  std::vector<NodeId> nodes;
  const Value last = values[statement.sides.back()];
  for (std::size_t k = 0; k + 1 < statement.sides.size(); ++k) {
    const Value difference = with_place(statement.syntax->text, 0,
                                        [&] { return scope.difference(values[statement.sides[k]], last); });
    for (const auto& [part, index] : components(difference)) {
      // Of a vector, a component may hold by itself.
      if (!index.empty() && scope.graph().is_zero(part.re) && scope.algebra().is_real(part)) continue;
      nodes.push_back(part.re);
      if (!scope.algebra().is_real(part)) nodes.push_back(part.im);
    }
  }
  return nodes;
}

void add_equations(Draft& draft) {
  for (const Text& text : draft.description.equations) add_equation(draft, text);
  if (draft.description.arguments.empty()) check_equation_count(draft);
  set_orders(draft);
}

void check_equation_count(const Draft& draft) {
  const std::size_t equations = draft.equations.size() - draft.model.auxiliary_count,
                    unknowns = draft.model.unknowns.size() - draft.model.auxiliary_count;
  if (equations != unknowns && draft.model.weak_feature.empty())  // Those of regions are counted in each.
    fail(draft.description.equations.back(),
         fmt::format("the problem has {} and {}{}; it needs one equation for each unknown{}",
                     counted(unknowns, "unknown"), counted(equations, "equation"),
                     draft.model.complex ? ", counting real and imaginary parts"
                     : draft.description.arguments.empty()
                         ? ""
                         : ", counting one for each unknown of fewer coordinates, whose own "
                           "may read only its coordinates",
                     equations > unknowns
                         ? ". What holds only on a boundary or at one time goes under 'conditions'"
                         : ""));
}

void raise_orders(Draft& draft, NodeId residual, std::optional<int> only) {
  residual = draft.scope.expand(residual);
  for (const auto& [unknown, derivative] : draft.graph().slots({&residual, 1})) {
    std::vector<int>& orders = draft.model.orders[unknown];
    for (int axis = 0; axis < std::ssize(orders) && only.value_or(unknown) == unknown; ++axis)
      orders[axis] = std::max(orders[axis], derivative[axis]);
  }
}

std::optional<std::pair<Slot, NodeId>> solved_for(Scope& scope, NodeId residual) {
  Graph& graph = scope.graph();
  residual = scope.expand(residual);
  const std::vector<Slot> slots = graph.slots({&residual, 1});
  if (slots.size() != 1) return std::nullopt;
  const NodeId leaf = graph.field(slots[0]), factor = graph.partial(residual, leaf);
  if (graph.uses(factor).fields) return std::nullopt;
  return std::pair(slots[0], graph.make(Op::divide, graph.substitute(residual, {{leaf, graph.constant(0)}}),
                                        graph.make(Op::negate, factor)));
}

int add_auxiliary(Draft& draft, Axes axes) {
  Model& model = draft.model;
  if (model.unknown_count() >= 4 * max_unknowns)
    throw InputError(
        fmt::format("with those for its integrals and values, the problem has more than {} real "
                    "unknowns, which is the limit",
                    4 * max_unknowns));
  model.unknowns.push_back(fmt::format("auxiliary unknown {}", ++model.auxiliary_count));
  model.orders.emplace_back(model.coordinates.size());
  if (!model.regions.empty()) model.regions.push_back(no_node);
  draft.growths.push_back(draft.graph().constant(1));
  return draft.scope.add_auxiliary(axes);
}

Residual added_for(const Origin& origin, NodeId node, Locus locus) {
  return {.node = node, .syntax = origin.syntax, .locus = std::move(locus), .is_added = true};
}

// `laplace` leaves out a coordinate that is not Cartesian. That is right only if it is a parameter.
void check_laplace(Draft& draft) {
  if (!draft.scope.first_laplace()) return;
  const Model& model = draft.model;
  for (int axis = 0; axis < model.dimension(); ++axis) {
    const std::string& name = model.coordinates[axis];
    if (axis == model.time_axis || std::ranges::count(draft.scope.space(), axis) > 0) continue;
    const bool curvilinear = name == "r" || name == "th" || name == "theta" || name == "phi";
    const bool has_derivative =
        std::ranges::any_of(model.orders, [&](const auto& orders) { return orders[axis] > 0; });
    if (curvilinear || has_derivative || has_condition_at(draft, axis))
      fail(*draft.scope.first_laplace(),
           fmt::format(
               "laplace, grad, div and curl work on the axes of space, but this problem also has the "
               "coordinate {}; name the axes under [domain], as in axes = [\"r\", \"z\"] with axisymmetric = "
               "true, or write the operator out with diff, such as diff(r*u_r, r)/r + u_zz",
               name));
  }
}

void check_constants(Draft& draft) {
  std::vector<bool> used(draft.model.parameters.size());
  std::vector<NodeId> roots;
  for (const auto* residuals : {&draft.equations, &draft.conditions, &draft.loaded_conditions})
    for (const Residual& residual : *residuals) roots.push_back(residual.node);
  for (const Joint& joint : draft.extras.joints) roots.push_back(joint.residual);
  for (const NodeId root : roots)
    for (const Marker& marker : draft.scope.all_markers_in(root))
      if (marker.kind == Marker::Kind::constant) used[draft.graph()[marker.leaf].index] = true;
  const auto check = [&](const Text& name, std::size_t first, std::size_t count) {
    if (std::count(used.begin() + static_cast<Index>(first), used.begin() + static_cast<Index>(first + count),
                   true) == 0)
      fail(name, fmt::format("'{}' appears in no equation or condition, so it cannot be found", name.value));
  };
  const Description& description = draft.description;
  if (description.eigen) check(description.eigen->value, 0, used.size());
  for (std::size_t k = 0; k < description.fitted.size(); ++k) check(description.fitted[k].name, k, 1);
  for (std::size_t k = 0; const FittedField& field : draft.model.field_fit.fields)
    check(description.fields[k++].name, field.first, field.degrees.size());
}

}  // namespace jetspan::detail

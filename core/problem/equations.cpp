#include <fmt/format.h>

#include <algorithm>

#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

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
    if (traits.mean)
      fail(text, 0,
           "integral and mean belong in conditions; name the value under [fit], use that name here, and add "
           "a condition such as \"A = integral(u)\"");
    if (traits.jump)
      fail(text, 0, "jump belongs in a condition on the surface, such as \"k*T_n = h*jump(T) on core\"");
    if (uses.normals)
      fail(text, 0,
           "an equation holds inside the domain, where there is no normal; u_n and nx belong in conditions "
           "on the boundary");
    if (!uses.fields)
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
  for (const auto& [unknown, derivative] : draft.graph().slots(roots)) {
    appears[unknown] = true;
    for (int axis = 0; axis < std::ssize(model.coordinates); ++axis)
      model.orders[unknown][axis] = std::max(model.orders[unknown][axis], derivative[axis]);
  }
  for (std::size_t k = 0; k < appears.size(); ++k)
    if (!appears[k])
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
  const std::size_t equations = draft.equations.size(), unknowns = draft.model.unknowns.size();
  if (equations != unknowns && draft.model.weak_feature.empty())  // Those of regions are counted in each.
    fail(draft.description.equations.back(),
         fmt::format("the problem has {} and {}{}; it needs one equation for each unknown{}",
                     counted(unknowns, "unknown"), counted(equations, "equation"),
                     draft.model.complex ? ", counting real and imaginary parts" : "",
                     equations > unknowns
                         ? ". What holds only on a boundary or at one time goes under 'conditions'"
                         : ""));
  set_orders(draft);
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
           fmt::format("laplace, grad, div and curl work on the axes of space, but this problem also has the "
                       "coordinate {}; name the axes under "
                       "[domain], as in axes = [\"r\", \"z\"] with axisymmetric = true, or write the "
                       "operator out with diff, such as diff(r*u_r, r)/r + u_zz",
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
  for (std::size_t k = 0; k < used.size(); ++k) {
    const Text& name =
        draft.description.eigen ? draft.description.eigen->value : draft.description.fitted[k].name;
    if (!used[k])
      fail(name, fmt::format("'{}' appears in no equation or condition, so it cannot be found", name.value));
  }
}

}  // namespace jetspan::detail

#include "solve/forms/residual_form.h"

#include <algorithm>
#include <cmath>

#include "solve/solution/field.h"

namespace jetspan::detail::least_squares {
namespace {

/// Marks the unknown if `residual` involves only it, and does not vanish with it.
void mark_driven(Graph& graph, NodeId residual, std::vector<bool>& driven) {
  const std::vector<Slot> slots = graph.slots({&residual, 1});
  if (slots.empty() || slots.front().unknown != slots.back().unknown) return;
  std::unordered_map<NodeId, NodeId> zeros;
  for (const Slot slot : slots) zeros[graph.field(slot)] = graph.constant(0);
  if (!graph.is_zero(graph.substitute(residual, zeros))) driven[slots.front().unknown] = true;
}

bool coefficients_vary(Graph& graph, NodeId residual, int axis) {
  return std::ranges::any_of(graph.slots({&residual, 1}), [&](Slot slot) {
    const NodeId coefficient = graph.partial(residual, graph.field(slot));
    return (graph.uses(coefficient).axes >> axis & 1U) != 0;
  });
}

InterfaceCondition declared_interface(Graph& graph, const Break& plane, double rounding) {
  std::vector<NodeId> lower, upper;
  for (const Matching& matching : plane.matchings) {
    lower.push_back(matching.jump == no_node ? matching.quantity
                                             : graph.make(Op::add, matching.quantity, matching.jump));
    upper.push_back(matching.quantity);
  }
  return {ResidualForm(graph, lower), ResidualForm(graph, upper), 1.5 * rounding};
}

}  // namespace

int highest_order(const Model& model) {
  int order = 0;
  for (const std::vector<int>& orders : model.orders)
    order = std::max(order, *std::max_element(orders.begin(), orders.end()));
  return order;
}

ResidualForm::ResidualForm(const Graph& graph, const std::vector<NodeId>& outputs, int value_count)
    : tape(graph, outputs), slots(tape.slots()), weights(outputs.size(), 1.0), given(graph, outputs) {
  for (const Slot slot : value_slots(value_count)) slots.push_back(slot);
}

Operators::Operators(const Model& problem, bool solve_fitted)
    : model(problem), laws(problem), driven(problem.unknown_count()) {
  Graph graph = model.graph;
  std::vector<NodeId> outputs;
  for (const Equation& equation : model.equations) {
    outputs.push_back(equation.residual);
    mark_driven(graph, equation.residual, driven);
  }
  equations = ResidualForm(graph, outputs, model.unknown_count());
  std::vector<NodeId> coefficients;
  for (const NodeId residual : outputs)
    for (const Slot slot : graph.slots({&residual, 1}))
      if (slot.derivative.order() > 1) coefficients.push_back(graph.partial(residual, graph.field(slot)));
  has_steep_coefficients = !GivenFormulas(graph, coefficients).empty();

  outputs.clear();
  for (const Condition& condition : model.conditions) {
    if (condition.locus.kind == Locus::Kind::once) {
      outputs.push_back(condition.residual);
    } else {
      conditions.emplace_back(graph, std::vector{condition.residual}).condition = &condition;
      if (condition.locus.where != no_node)
        conditions.back().where = GivenFormulas(graph, {&condition.locus.where, 1});
      mark_driven(graph, condition.residual, driven);
    }
  }
  relations = ResidualForm(graph, outputs);

  outputs.clear();
  for (int p = 0; p < std::ssize(model.parameters); ++p) {
    const Parameter::Kind kind = model.parameters[p].kind;
    if (kind == Parameter::Kind::mean) {
      means.push_back(p);
      outputs.push_back(model.parameters[p].integrand);
    }
    if (kind == Parameter::Kind::mean || (kind == Parameter::Kind::fitted && solve_fitted))
      free_parameters.push_back(p);
  }
  integrands = ResidualForm(graph, outputs);
  linear = model.linear && free_parameters.size() == means.size();
  if (const std::optional<int> time = model.time_axis; time && linear) {
    const auto varies = [&](const auto& item) { return coefficients_vary(graph, item.residual, *time); };
    autonomous =
        std::ranges::none_of(model.equations, varies) && std::ranges::none_of(model.conditions, varies);
  }

  for (int axis = 0; axis < model.dimension(); ++axis) {
    outputs.clear();
    for (int k = 0; k < model.unknown_count(); ++k)
      for (int order = 0; order < model.orders[k][axis]; ++order)
        outputs.push_back(graph.field({k, MultiIndex().plus(axis, order)}));
    const ResidualForm form(graph, outputs);
    smooth_interfaces_.push_back({form, form});
  }
  for (const Break& plane : model.breaks)
    if (!plane.matchings.empty())
      declared_interfaces_.emplace_back(&plane, declared_interface(graph, plane, model.rounding(plane.axis)));
}

const InterfaceCondition& Operators::interface(int axis, double position) const {
  for (const auto& [plane, interface] : declared_interfaces_)
    if (plane->axis == axis && std::abs(plane->position - position) <= interface.nudge / 2) return interface;
  return smooth_interfaces_[axis];
}

}  // namespace jetspan::detail::least_squares

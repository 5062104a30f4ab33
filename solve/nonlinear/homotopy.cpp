#include "solve/nonlinear/homotopy.h"

#include "solve/forms/policy.h"

#include <unordered_map>

namespace jetspan::detail {

Model homotopy(const Model& model, const std::vector<double>& levels) {
  Model result = model;
  Graph& graph = result.graph;
  const NodeId share = graph.parameter(static_cast<int>(model.parameters.size()));
  result.parameters.push_back({.kind = Parameter::Kind::given});
  const auto weaken = [&](NodeId& residual) {
    std::unordered_map<NodeId, NodeId> base;
    const std::vector<Slot> slots = graph.slots({&residual, 1});
    for (const Slot slot : slots)
      base[graph.field(slot)] = graph.constant(slot.derivative.order() == 0 ? levels[slot.unknown] : 0);
    NodeId linear = graph.substitute(residual, base);
    for (const Slot slot : slots) {
      const NodeId leaf = graph.field(slot), slope = graph.substitute(graph.partial(residual, leaf), base);
      linear = graph.make(Op::add, linear,
                          graph.make(Op::multiply, slope, graph.make(Op::subtract, leaf, base[leaf])));
    }
    residual = graph.make(Op::add, linear,
                          graph.make(Op::multiply, share, graph.make(Op::subtract, residual, linear)));
  };
  for (Equation& equation : result.equations) weaken(equation.residual);
  for (Condition& condition : result.conditions) weaken(condition.residual);
  if (result.flux_form) {
    std::ranges::for_each(result.flux_form->sources, weaken);
    std::ranges::for_each(result.flux_form->conditions, weaken);
    for (std::vector<NodeId>& flux : result.flux_form->fluxes) std::ranges::for_each(flux, weaken);
  }
  return result;
}

double continue_to_full(const std::function<bool(double strength)>& solve) {
  if (!solve(0)) return 0;
  double reached = 0;
  for (double step = policy.homotopy.first_step;
       reached < 1 && step > policy.homotopy.least_step * std::max(reached, policy.homotopy.least_step);) {
    const double strength = std::min(1.0, reached + step);
    if (solve(strength)) {
      reached = strength;
      step *= 2;
    } else {
      step = (strength - reached) / 4;
    }
  }
  return reached;
}

}  // namespace jetspan::detail

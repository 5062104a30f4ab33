#include "core/problem/start_series.h"

#include "core/cut/extent_rule.h"

namespace jetspan::detail {

StartSeries::StartSeries(Draft& draft)
    : draft_(draft),
      scope_(draft.scope),
      graph_(draft.graph()),
      time_(draft.model.time_axis.value_or(0)),
      axis_(1 - time_),
      first_(draft.model.domain.bounds().lo[time_]) {
  for (const Residual& condition : draft.conditions)
    if (condition.locus.fixed == std::vector<Locus::Fixed>{{time_, first_}} &&
        condition.locus.where == no_node)
      if (const auto solved = solved_for(scope_, condition.node);
          solved && graph_.uses(solved->second).is_formula())
        starts_[solved->first] = value(solved->second);
}

double StartSeries::at(NodeId formula, double place) const {
  std::array point{place, place};
  point[time_] = first_;
  return graph_.uses(formula).is_formula() ? graph_.evaluate(formula, {.coordinates = point}) : NAN;
}

// A rate that has no initial value follows from an equation that has no other.
NodeId StartSeries::value_of(Slot slot) {
  if (slot.derivative[axis_] > 0)
    return graph_.derivative(
        value_of({slot.unknown,
                  MultiIndex().plus(time_, slot.derivative[time_]).plus(axis_, slot.derivative[axis_] - 1)}),
        axis_);
  if (const auto [known, is_new] = starts_.try_emplace(slot, graph_.constant(NAN));
      !is_new || slot.derivative[time_] == 0)
    return known->second;
  const NodeId leaf = graph_.field(slot);
  for (const Residual& equation : draft_.equations) {
    const NodeId residual = scope_.expand(equation.node), factor = graph_.partial(residual, leaf);
    if (!graph_.is_zero(factor))
      return starts_[slot] =
                 value(graph_.make(Op::divide, graph_.substitute(residual, {{leaf, graph_.constant(0)}}),
                                   graph_.make(Op::negate, factor)));
  }
  return starts_[slot];
}

NodeId StartSeries::reduced(const Marker& marker, NodeId formula) {
  if (marker.kind != Marker::Kind::reduction || !graph_.uses(formula).is_formula())
    return graph_.constant(NAN);
  auto [kind, extent] = scope_.reduction(marker);
  if (extent.rest != only_axis(time_) || extent.is_surface() ||
      (kind != Reduction::Kind::value && kind != Reduction::Kind::integral))
    return graph_.constant(NAN);
  if (!extent.fixed.empty()) return graph_.constant(at(formula, extent.fixed[0].value));
  if (extent.test != no_node)
    formula = graph_.make(Op::select, value(extent.test), formula, graph_.constant(0));
  return graph_.constant(
      graph_.uses(formula).is_formula()
          ? integral_of_formula(draft_.model, graph_, {.fixed = {{time_, first_}}}, formula)
          : NAN);
}

NodeId StartSeries::value(NodeId root) {
  root = scope_.expand(root);
  std::unordered_map<NodeId, NodeId> images{{graph_.coordinate(time_), graph_.constant(first_)}};
  for (const Slot slot : graph_.slots({&root, 1})) images[graph_.field(slot)] = value_of(slot);
  for (const Marker& marker : scope_.markers_in(root))
    images[marker.leaf] =
        marker.argument == no_node ? graph_.constant(NAN) : reduced(marker, value(marker.argument));
  return graph_.substitute(root, images);
}

NodeId StartSeries::rate(NodeId root) {
  root = scope_.expand(root);
  NodeId sum = value(graph_.derivative(root, time_));
  for (const Marker& marker : scope_.markers_in(root)) {
    if (marker.kind != Marker::Kind::reduction) return graph_.constant(NAN);
    NodeId change = reduced(marker, rate(marker.argument));
    if (const Extent extent = scope_.reduction(marker).extent; extent.fixed.empty()) {
      const NodeId integrand =
          extent.test == no_node ? marker.argument
                                 : graph_.make(Op::select, extent.test, marker.argument, graph_.constant(0));
      const double gain = at(value(graph_.substitute(integrand, inflow_.values)), inflow_.place) -
                          at(value(integrand), inflow_.place);
      change = graph_.make(Op::add, change, graph_.constant(std::abs(inflow_.speed) * gain));
    }
    sum = graph_.make(Op::add, sum,
                      graph_.make(Op::multiply, value(graph_.partial(root, marker.leaf)), change));
  }
  return sum;
}

}  // namespace jetspan::detail

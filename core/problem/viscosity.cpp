#include "core/problem/viscosity.h"

#include <algorithm>

namespace jetspan::detail {
namespace {

NodeId hypotenuse(Graph& graph, NodeId a, double b) {
  return graph.make(Op::sqrt, graph.make(Op::add, graph.make(Op::multiply, a, a), graph.constant(b * b)));
}

/// A dry state is exactly zero, or a little below it. Roots then take the size of their base, kept off zero.
NodeId with_safe_roots(Graph& graph, NodeId root, std::vector<NodeId>& bases) {
  std::unordered_map<NodeId, NodeId> images;
  for (const NodeId id : graph.reachable({&root, 1})) {
    const Node node = graph[id];
    const auto [base, exponent, unused] = node.operands;
    const bool is_root = node.op == Op::sqrt || (node.op == Op::power && graph.is_constant(exponent) &&
                                                 graph[exponent].value != std::floor(graph[exponent].value));
    if (!is_root || !graph.uses(base).fields) continue;
    bases.push_back(base);
    images[id] = graph.make(node.op, hypotenuse(graph, graph.substitute(base, images), 1e-50), exponent);
  }
  return graph.substitute(root, images);
}

}  // namespace

bool is_inviscid(const Model& model, int unknown) {
  if (!model.flux_form || model.flux_form->is_multiplier[unknown]) return false;
  for (int axis = 0; axis < model.dimension(); ++axis)
    if (axis != model.time_axis && model.orders[unknown][axis] > 1) return false;
  return model.time_axis || model.flux_form->shift;
}

bool has_inviscid_unknown(const Model& model) {
  for (int k = 0; k < model.unknown_count(); ++k)
    if (is_inviscid(model, k)) return true;
  return false;
}

std::optional<Viscous> with_viscosity(const Model& model, double strength) {
  Viscous result{model};
  if (!result.model.flux_form || !model.time_axis) return std::nullopt;
  Graph& graph = result.model.graph;
  FluxForm& form = *result.model.flux_form;
  const int time = *model.time_axis;
  const Box& bounds = model.domain.bounds();
  bool changed = false;
  for (std::size_t e = 0; e < form.sources.size(); ++e) {
    form.sources[e] = with_safe_roots(graph, form.sources[e], result.positives);
    for (int axis = 0; axis < model.dimension(); ++axis) {
      if (axis == time) continue;
      NodeId& flux = form.fluxes[e][axis];
      const NodeId stated = flux, safe = flux = with_safe_roots(graph, flux, result.positives);
      const double least = strength * bounds.width(axis) * bounds.width(axis) / bounds.width(time);
      for (int k = 0; k < model.unknown_count(); ++k) {
        const NodeId capacity = graph.partial(form.sources[e], graph.field({k, MultiIndex().plus(time)}));
        if (form.is_multiplier[k] || model.orders[k][time] != 1 || graph.is_zero(capacity)) continue;
        const NodeId slope = graph.field({k, MultiIndex().plus(axis)});
        const auto diffusivity_of = [&](NodeId of) {
          return graph.make(Op::negate, graph.make(Op::divide, graph.partial(of, slope), capacity));
        };
        const NodeId diffusivity = diffusivity_of(safe);
        if (graph.is_zero(diffusivity) ? model.orders[k][axis] > 1 : !graph.uses(diffusivity).fields)
          continue;
        result.positives.push_back(diffusivity_of(stated));
        const NodeId more = graph.make(Op::subtract, hypotenuse(graph, diffusivity, least), diffusivity);
        flux = graph.make(Op::subtract, flux,
                          graph.make(Op::multiply, graph.make(Op::multiply, capacity, more), slope));
        changed = true;
      }
    }
  }
  return changed ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace jetspan::detail

#include "core/problem/viscosity.h"

#include <algorithm>
#include <cmath>

#include "core/parameters.h"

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

/// The factor, free of unknowns, by which a condition changes as a flux does, if there is one.
std::optional<NodeId> proportion(Model& model, NodeId residual, NodeId flux) {
  Graph& graph = model.graph;
  const auto change = [&](NodeId root, double state) {
    std::array<std::unordered_map<NodeId, NodeId>, 2> images;
    for (int k = 0; k < model.unknown_count(); ++k) {
      images[0][graph.field({k})] = graph.constant(std::pow(0.1123, 1 + 0.3 * k));
      images[1][graph.field({k})] = graph.constant(std::pow(state, 1 + 0.3 * k));
    }
    return graph.make(Op::subtract, graph.substitute(root, images[1]), graph.substitute(root, images[0]));
  };
  const auto ratio = [&](double state) {
    return graph.make(Op::divide, change(residual, state), change(flux, state));
  };
  const Box& bounds = model.domain.bounds();
  std::vector<double> point, normal;
  for (int axis = 0; axis < model.dimension(); ++axis) {
    point.push_back(std::lerp(bounds.lo[axis], bounds.hi[axis], 0.3719));
    normal.push_back(std::sqrt(0.2 + 0.1 * axis));
  }
  const std::vector<double> parameters = starts_of(model);
  const auto sample = [&](double state) { return graph.evaluate(ratio(state), {point, normal, parameters}); };
  const double first = sample(0.2917);
  for (const double state : {0.4637, 0.8311})
    if (!(std::abs(sample(state) - first) < 1e-9 * std::abs(first))) return std::nullopt;
  return ratio(0.2917);
}

/// Nonlinear conditions that give every flux through a wall then give them with their viscous parts. As
/// conditions on values they would have several roots, and let through what they are meant to hold back.
void keep_given_fluxes(const FluxForm& stated, Model& model, FluxForm& form) {
  Graph& graph = model.graph;
  const auto has_slopes = [&](NodeId root) {
    return std::ranges::any_of(graph.slots({&root, 1}),
                               [](Slot slot) { return slot.derivative.order() > 0; });
  };
  std::vector<NodeId> conditions = form.conditions;
  std::vector<bool> is_given(form.fluxes.size());
  const std::vector<int> powers = degrees(graph, [](const Node& node) { return node.op == Op::field; });
  for (std::size_t k = 0; k < conditions.size(); ++k) {
    const std::vector<Locus::Fixed>& fixed = model.conditions[k].locus.fixed;
    if (powers[conditions[k]] < 2 || has_slopes(conditions[k]) || fixed.size() > 1) continue;
    const auto through = [&](const std::vector<NodeId>& flux) {
      if (!fixed.empty()) return flux[fixed[0].axis];
      if (model.dimension() == 2) return flux[model.time_axis == 0 ? 1 : 0];
      NodeId sum = graph.constant(0);
      for (int axis = 0; axis < model.dimension(); ++axis)
        sum = graph.make(Op::add, sum, graph.make(Op::multiply, graph.normal(axis), flux[axis]));
      return sum;
    };
    for (std::size_t e = 0; e < is_given.size(); ++e) {
      const NodeId flux = through(stated.fluxes[e]);
      const std::optional<NodeId> factor =
          has_slopes(flux) ? std::nullopt : proportion(model, conditions[k], flux);
      if (!factor) continue;
      const NodeId viscous = graph.make(Op::subtract, through(form.fluxes[e]), flux);
      conditions[k] = graph.make(Op::add, conditions[k], graph.make(Op::multiply, *factor, viscous));
      is_given[e] = true;
      break;
    }
  }
  if (std::ranges::count(is_given, false) == 0) form.conditions = conditions;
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
  if (changed && model.flux_form) keep_given_fluxes(*model.flux_form, result.model, form);
  return changed ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace jetspan::detail

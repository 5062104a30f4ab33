#include "core/problem/drift.h"

#include "core/parameters.h"
#include "core/sampling.h"

namespace jetspan::detail {

std::vector<double> drift_rates(const Model& model) {
  constexpr Index count = 64;
  if (!model.flux_form || model.unknown_count() != (model.complex ? 2 : 1) || model.time_axis ||
      !model.maps.empty() || !model.weak_feature.empty())
    return {};
  Graph graph = model.graph;
  Random random(1);
  const Points points = sample_interior(model.domain, count, Sampling::halton, random);
  const std::vector<double> parameters = starts_of(model);
  std::vector<double> rates(model.dimension());
  for (int axis = 0; axis < model.dimension(); ++axis) {
    if (std::ranges::count(model.periodic_axes, axis) > 0) continue;
    const NodeId slope = graph.field({0, MultiIndex().plus(axis)}), flux = model.flux_form->fluxes[0][axis];
    const NodeId ratio = graph.make(Op::divide,
                                    graph.make(Op::add, graph.partial(model.flux_form->sources[0], slope),
                                               graph.partial(flux, graph.field({0}))),
                                    graph.partial(flux, slope));
    if (graph.uses(ratio).fields) return {};
    for (Index i = 0; i < count; ++i)
      rates[axis] -=
          graph.evaluate(ratio, {.coordinates = points[i], .parameters = parameters}) / (2 * count);
    if (!std::isfinite(rates[axis])) return {};
  }
  return rates;
}

// With  F = exp(k . x) G,  div F = exp(k . x) (div G + k . G).
Model without_drift(Model model, std::span<const double> rates) {
  Graph& graph = model.graph;
  const auto plus = [&](NodeId sum, int axis, NodeId term) {
    return graph.make(Op::add, sum, graph.make(Op::multiply, graph.constant(rates[axis]), term));
  };
  std::unordered_map<NodeId, NodeId> slopes;
  for (int k = 0; k < model.unknown_count(); ++k)
    for (int axis = 0; axis < model.dimension(); ++axis) {
      const NodeId slope = graph.field({k, MultiIndex().plus(axis)});
      slopes[slope] = plus(slope, axis, graph.field({k}));
    }
  if (!model.flux_form) return model;
  FluxForm& form = *model.flux_form;
  for (NodeId& condition : form.conditions) condition = graph.substitute(condition, slopes);
  for (std::size_t e = 0; e < form.sources.size(); ++e) {
    form.sources[e] = graph.substitute(form.sources[e], slopes);
    for (int axis = 0; NodeId & flux : form.fluxes[e])
      form.sources[e] = plus(form.sources[e], axis++, flux = graph.substitute(flux, slopes));
  }
  return model;
}

}  // namespace jetspan::detail

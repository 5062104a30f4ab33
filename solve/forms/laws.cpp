#include "solve/forms/laws.h"

#include <algorithm>

#include "core/switches.h"
#include "solve/forms/policy.h"

namespace jetspan::detail {

Laws::Laws(const Model& model) {
  if (model.linear) return;
  std::vector<NodeId> roots;
  for (const Equation& equation : model.equations) roots.push_back(equation.residual);
  for (const Condition& condition : model.conditions) roots.push_back(condition.residual);
  if (model.flux_form && model.curved_flux_jump)
    for (const std::vector<NodeId>& flux : model.flux_form->fluxes)
      roots.insert(roots.end(), flux.begin(), flux.end());
  // The derivative of a ramp holds its rate or its slope inside the tests. Only its coefficient shows the
  // pulse.
  Graph whole = model.graph;
  for (const NodeId root : std::vector(roots)) {
    if (!reads(whole, root, [&](NodeId id) { return is_switch(whole[id].op) && whole.uses(id).fields; }))
      continue;
    for (const Slot slot : whole.slots({&root, 1}))
      if (slot.derivative.order() > 0 || slot.unknown >= model.unknown_count())
        roots.push_back(whole.partial(root, whole.field(slot)));
  }
  for (int k = 0; k < model.unknown_count(); ++k) {
    Graph graph = whole;
    // Whatever reads a slope is no given formula.
    const NodeId other = graph.field({k, MultiIndex().plus(0)});
    std::unordered_map<NodeId, NodeId> images{{graph.field({k}), graph.coordinate(0)}};
    for (int axis = 0; axis < model.dimension(); ++axis) images[graph.coordinate(axis)] = other;
    std::vector<NodeId> laws = roots;
    for (NodeId& law : laws) law = graph.substitute(law, images);
    if (GivenFormulas given(graph, laws, GivenFormulas::Parts::fixed); !given.empty())
      by_unknown_.emplace_back(k, std::move(given));
  }
}

bool Laws::hide(ConstMatrixView values, Index unseen) const {
  const GivenFormulas::Set line{
      [](const Box&) { return true; },
      [](const Box& box) {
        return std::optional(GivenFormulas::Sample{{1, {box.center(0)}}, box.width(0)});
      }};
  return values.cols > 0 && std::ranges::any_of(by_unknown_, [&](const auto& entry) {
           const std::span own(values.row(entry.first), values.cols);
           const auto [least, most] = std::ranges::minmax(own);
           const double rim = unseen > 0 ? 0 : policy.data.rim * (most - least);
           if (!(most > least && std::isfinite(most - least))) return false;
           const Box range{{least - rim}, {most + rim}};
           const auto [low, high] = std::ranges::minmax(own.subspan(unseen));
           Points seen{1, {low - rim, high + rim}};
           const auto misses = [&] {
             seen.weights.assign(seen.coordinates.size(), 1);
             return std::ranges::any_of(
                 entry.second.search(seen, range, line, {}),
                 [](const GivenFormulas::Finding& finding) { return finding.missed > 0; });
           };
           // The ends alone clear a monotone law.
           if (!misses()) return false;
           seen.coordinates.insert(seen.coordinates.end(), own.begin() + unseen, own.end());
           return misses();
         });
}

}  // namespace jetspan::detail

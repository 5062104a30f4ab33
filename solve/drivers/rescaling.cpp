#include "solve/drivers/rescaling.h"

#include "solve/forms/policy.h"

namespace jetspan::detail {

std::vector<double> extreme_units(const Model& model, const Field& field) {
  std::vector<double> units(model.unknown_count());
  for (const Patch& patch : field.patches())
    for (Index k = 0; k < patch.weights.rows(); ++k)
      for (Index j = 0; j < patch.weights.cols(); ++j)
        units[k] = std::max(units[k], std::abs(patch.weights(k, j)));
  for (std::size_t k = 0; k < units.size() && model.complex; ++k)
    units[k] = std::max(units[k], units[k ^ 1U]);
  for (double& unit : units)
    unit = std::isnormal(unit) && std::abs(std::log10(unit)) > policy.estimate.extreme_decades
               ? std::ldexp(1.0, std::ilogb(unit))
               : 1;
  return units;
}

Model in_units(Model model, const std::vector<double>& units) {
  Graph& graph = model.graph;
  const auto times = [&](double factor, NodeId id) {
    return graph.make(Op::multiply, graph.constant(factor), id);
  };
  const auto substitute = [&](NodeId& root) {
    std::unordered_map<NodeId, NodeId> scaled;
    for (const Slot slot : graph.slots({&root, 1}))
      scaled[graph.field(slot)] = times(units[slot.unknown], graph.field(slot));
    root = graph.substitute(root, scaled);
  };
  // A residual is divided by the largest unit in it, so that its terms are of a usual size too.
  const auto unit_of = [&](NodeId root) {
    double unit = 0;
    for (const Slot slot : graph.slots({&root, 1})) unit = std::max(unit, units[slot.unknown]);
    return unit > 0 ? unit : 1;
  };
  const auto rescale = [&](NodeId& root, double unit) {
    if (root == no_node) return;
    substitute(root);
    root = times(1 / unit, root);
  };
  for (std::size_t k = 0; k < model.equations.size(); ++k) {
    const double unit = unit_of(model.equations[k].residual);
    rescale(model.equations[k].residual, unit);
    if (!model.flux_form) continue;
    rescale(model.flux_form->sources[k], unit);
    for (NodeId& flux : model.flux_form->fluxes[k]) rescale(flux, unit);
  }
  for (std::size_t k = 0; k < model.conditions.size(); ++k) {
    const double unit = unit_of(model.conditions[k].residual);
    rescale(model.conditions[k].residual, unit);
    if (model.flux_form) rescale(model.flux_form->conditions[k], unit);
  }
  for (Break& plane : model.breaks)
    for (Matching& matching : plane.matchings) {
      const double unit = unit_of(matching.quantity);
      rescale(matching.quantity, unit);
      rescale(matching.jump, unit);
    }
  for (Parameter& parameter : model.parameters) rescale(parameter.integrand, 1);
  for (std::size_t k = 0; k < units.size(); ++k) rescale(model.guesses[k], units[k]);
  for (Observations& observations : model.observations) {
    if (observations.sigmas.empty())
      observations.sigmas.assign(observations.values.size(), units[observations.unknown]);
    for (auto* list : {&observations.values, &observations.sigmas})
      for (double& value : *list) value /= units[observations.unknown];
  }
  return model;
}

void restore_units(const std::vector<double>& units, Mode& mode) {
  std::vector<Patch> patches = mode.field.patches();
  for (Patch& patch : patches)
    for (Index k = 0; k < patch.weights.rows(); ++k)
      for (Index j = 0; j < patch.weights.cols(); ++j) patch.weights(k, j) *= units[k];
  mode.field = Field(std::move(patches));
}

}  // namespace jetspan::detail

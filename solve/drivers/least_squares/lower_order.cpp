#include "solve/drivers/least_squares/lower_order.h"

namespace jetspan::detail::least_squares {

std::optional<Model> with_lower_order(Model model) {
  if (model.dimension() > 1 || model.eigen || model.complex) return std::nullopt;
  Graph& graph = model.graph;
  std::unordered_map<NodeId, NodeId> images;
  std::vector<Equation> links;
  const auto slot = [&](int unknown, int order) {
    return graph.field({unknown, MultiIndex().plus(0, order)});
  };
  for (int k = 0, count = model.unknown_count(); k < count; ++k) {
    const int order = model.orders[k][0], added = model.unknown_count();
    if (order <= 2) continue;
    for (int n = 2; n <= max_derivative_order; ++n) images[slot(k, n)] = slot(added, n - 2);
    links.push_back({graph.make(Op::subtract, slot(k, 2), slot(added, 0)), model.equations[0].source});
    model.unknowns.push_back(model.unknowns[k] + "_" + model.coordinates[0] + model.coordinates[0]);
    model.orders[k][0] = 2;
    model.orders.push_back({order - 2});
    model.guesses.push_back(
        model.guesses[k] == no_node ? no_node : graph.derivative(graph.derivative(model.guesses[k], 0), 0));
  }
  if (links.empty()) return std::nullopt;

  const auto lower = [&](NodeId& root) {
    if (root != no_node) root = graph.substitute(root, images);
  };
  std::ranges::for_each(model.equations, lower, &Equation::residual);
  std::ranges::for_each(model.conditions, lower, &Condition::residual);
  std::ranges::for_each(model.parameters, lower, &Parameter::integrand);
  for (Break& plane : model.breaks) std::ranges::for_each(plane.matchings, lower, &Matching::quantity);
  model.equations.insert(model.equations.end(), links.begin(), links.end());
  return model;
}

void keep_first_unknowns(int count, Result& result) {
  if (!result.errors.empty()) result.errors.resize(count);
  for (Mode& mode : result.modes) {
    std::vector<Patch> patches = mode.field.patches();
    for (Patch& patch : patches) {
      Matrix kept(count, patch.weights.cols());
      std::copy_n(patch.weights.row(0), kept.values().size(), kept.row(0));
      patch.weights = std::move(kept);
    }
    mode.field = Field(std::move(patches));
  }
}

}  // namespace jetspan::detail::least_squares

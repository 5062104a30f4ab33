#include "solve/forms/learned/forms.h"

#include <algorithm>

#include "core/sampling.h"
#include "solve/forms/learned/policy.h"
#include "solve/forms/learned/witnesses.h"

namespace jetspan::detail::learned {
namespace {

Form periodic_form(const Model& model, int axis) {
  Graph graph;
  std::vector<NodeId> outputs;
  for (int unknown = 0; unknown < model.unknown_count(); ++unknown)
    for (int order = 0; order < std::max(1, model.orders[unknown][axis]); ++order)
      outputs.push_back(graph.field({unknown, MultiIndex().plus(axis, order)}));
  return {Tape(graph, outputs),
          Locus{.kind = Locus::Kind::slice, .fixed = {{axis, model.domain.bounds().lo[axis]}}}, axis};
}

std::optional<Form> guess_form(const Model& model) {
  Graph graph = model.graph;
  std::vector<NodeId> outputs;
  for (int unknown = 0; unknown < std::ssize(model.guesses); ++unknown)
    if (model.guesses[unknown] != no_node)
      outputs.push_back(graph.make(Op::subtract, graph.field({unknown, {}}), model.guesses[unknown]));
  return outputs.empty() ? std::nullopt : std::optional(Form{Tape(graph, outputs)});
}

}  // namespace

Forms::Forms(const Model& problem, Budget& budget)
    : model(problem),
      threads(budget.threads),
      map(InputMap::onto_unit_box(problem.domain.bounds())),
      guess(guess_form(problem)) {
  const auto add = [&](const std::vector<NodeId>& outputs, const std::optional<Locus>& locus) {
    all.push_back({.tape = Tape(model.graph, outputs),
                   .locus = locus,
                   .witnesses = find_witnesses(budget, model, outputs, locus)});
  };
  std::vector<NodeId> equations;
  for (const Equation& equation : model.equations) equations.push_back(equation.residual);
  add(equations, std::nullopt);
  for (const Condition& condition : model.conditions) add({condition.residual}, condition.locus);
  for (const int axis : model.periodic_axes) all.push_back(periodic_form(model, axis));

  // A slice across time has the measure 1, and counts as a whole boundary does.
  const double boundary = std::max(1.0, locus_measure(model, Locus()));
  for (Form& form : all) {
    if (!form.locus) continue;
    const bool is_initial = form.locus->fixed.size() == 1 && form.locus->fixed[0].axis == model.time_axis;
    form.share =
        is_initial ? 1
                   : std::clamp(locus_measure(model, *form.locus) / boundary, policy.points.least_share, 1.0);
  }
}

bool Forms::is_movable(const Form& form, const Points& points, Index i, int axis) const {
  if (form.locus && std::ranges::count(form.locus->fixed, axis, &Locus::Fixed::axis) > 0) return false;
  if (points.normals.empty()) return true;
  const double* normal = &points.normals[i * points.dimension];
  const int shaped = model.domain.shape_dimension();
  // The surface of a shape may be curved.
  return axis < shaped ? std::all_of(normal, normal + shaped, [](double part) { return part == 0; })
                       : normal[axis] == 0;
}

bool Forms::holds(const Form& form, const Points& points, Index i) const {
  if (model.domain.shape() && !model.domain.contains(points[i])) return false;
  if (!form.locus || form.locus->where == no_node) return true;
  std::vector<double> normal(points.dimension);
  if (!points.normals.empty())
    std::copy_n(&points.normals[i * points.dimension], points.dimension, normal.begin());
  return model.graph.evaluate(form.locus->where, {points[i], normal}) != 0;
}

bool suits(const Model& model) {
  const auto is_kink = [](const Break& plane) { return !plane.matchings.empty(); };
  const auto is_relation = [](const Condition& condition) {
    return condition.locus.kind == Locus::Kind::once;
  };
  return model.parameters.empty() && model.observations.empty() && model.weak_feature.empty() &&
         !model.curved_flux_jump && std::ranges::none_of(model.breaks, is_kink) &&
         std::ranges::none_of(model.conditions, is_relation);
}

}  // namespace jetspan::detail::learned

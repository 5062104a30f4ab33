#include "solve/verify/boundary_count.h"

#include <fmt/format.h>

#include "core/collocation.h"
#include "core/parameters.h"
#include "solve/forms/condition_count.h"
#include "solve/forms/policy.h"
#include "solve/forms/symbol.h"
#include "solve/solution/describe.h"

namespace jetspan::detail {
namespace {

/// Whether a locus passes through a point of the boundary.
bool passes(const Model& model, Locus locus, std::span<const double> point) {
  locus.where = no_node;
  Box around = model.domain.bounds();
  for (int axis = 0; axis < model.dimension(); ++axis) {
    const double reach = 1e-9 * around.width(axis) + 100 * model.rounding(axis);
    around.lo[axis] = point[axis] - reach;
    around.hi[axis] = point[axis] + reach;
  }
  return !locus_points(model, locus, around, std::vector(model.dimension(), 1)).empty();
}

int conditions_at(const Model& model, std::span<const double> point, std::span<const double> normal) {
  return static_cast<int>(std::ranges::count_if(model.conditions, [&](const Condition& condition) {
    const Locus& locus = condition.locus;
    if (locus.kind == Locus::Kind::once ||
        (locus.where != no_node && model.graph.evaluate(locus.where, {point, normal}) == 0))
      return false;
    return (locus.kind == Locus::Kind::boundary && locus.parts.empty()) || passes(model, locus, point);
  }));
}

/// Data, constants to find, and conditions on inner cuts may all stand in for a condition on the boundary.
bool has_only_plain_conditions(const Model& model) {
  const Box& bounds = model.domain.bounds();
  const auto is_inner = [&](const Condition& condition) {
    return std::ranges::any_of(condition.locus.fixed, [&](Locus::Fixed fixed) {
      return fixed.axis >= model.domain.shape_dimension() && fixed.value != bounds.lo[fixed.axis] &&
             fixed.value != bounds.hi[fixed.axis];
    });
  };
  return model.observations.empty() && std::ranges::none_of(model.conditions, is_inner);
}

}  // namespace

std::vector<int> parameter_axes(const Model& model) {
  std::vector<int> axes;
  for (int axis = model.domain.shape_dimension(); axis < model.dimension(); ++axis)
    if (std::ranges::all_of(model.orders,
                            [axis](const std::vector<int>& orders) { return orders[axis] == 0; }))
      axes.push_back(axis);
  return axes;
}

int time_direction(const Model& model, int axis) {
  const auto any_at = [&](double time) {
    return std::ranges::any_of(model.conditions, [&](const Condition& condition) {
      return std::ranges::any_of(condition.locus.fixed, [&](Locus::Fixed fixed) {
        return fixed.axis == axis && fixed.value == time;
      });
    });
  };
  return any_at(model.domain.bounds().hi[axis]) && !any_at(model.domain.bounds().lo[axis]) ? -1 : 1;
}

std::optional<Failure> lack_of_condition(const Model& model, std::span<const double> point) {
  const Box& bounds = model.domain.bounds();
  for (const int axis : parameter_axes(model))
    if (std::min(point[axis] - bounds.lo[axis], bounds.hi[axis] - point[axis]) <= 1e-9 * bounds.width(axis))
      return std::nullopt;
  std::string part;
  for (const std::string& name : model.domain.part_names())
    if (passes(model, {.parts = {name}}, point)) part = fmt::format(" of '{}'", name);
  return Failure{Status::ill_posed,
                 fmt::format("the solution is not unique: the boundary{} lacks a condition near {}", part,
                             describe_point(model, point))};
}

std::optional<Failure> test_wave_ends(const Model& model) {
  if (model.dimension() != 2 || model.unknown_count() > 1 || !model.linear || !model.parameters.empty() ||
      !has_one_condition_an_end(model, 0) || !has_one_condition_an_end(model, 1))
    return std::nullopt;
  const Box& bounds = model.domain.bounds();
  const Tape tape(model.graph, {&model.equations[0].residual, 1});
  const Points points = fill_points(model.domain, bounds, std::vector(2, 4));
  const Matrix partials = tape.run(points, Matrix(std::ssize(tape.slots()), points.size()), {}).partials;
  const Symbol symbol(tape, partials);
  const int axis = model.time_axis.value_or(1);
  const double *along = symbol.find(0, 0, axis, 2), *across = symbol.find(0, 0, 1 - axis, 2);
  for (Index i = 0; i < points.size(); ++i) {
    const auto is_odd = [&](const Symbol::Term& term) {
      return term.slot.derivative[axis] == 1 && term.coefficients[i] != 0;
    };
    if (along == nullptr || across == nullptr || !(along[i] * across[i] < 0) ||
        std::ranges::any_of(symbol.terms(), is_odd))
      return std::nullopt;
  }
  return Failure{
      Status::ill_posed,
      fmt::format("with a condition at each end of {0}, waves of the equation resonate, exactly or as "
                  "nearly as one likes. Give the value and the rate at one end of {0} instead",
                  model.coordinates[axis])};
}

Points points_to_count_at(const Model& model) {
  const int dimension = model.dimension();
  const Box& bounds = model.domain.bounds();
  Points points = locus_points(model, {}, bounds,
                               std::vector(dimension, dimension == 2   ? 24
                                                      : dimension == 3 ? 8
                                                                       : 2));
  for (const std::string& name : model.domain.part_names())
    points.append(locus_points(model, {.parts = {name}}, bounds, std::vector(dimension, 2)));
  return points;
}

std::optional<Failure> test_boundary_count(const Model& model, const Mode* mode) {
  if (model.dimension() == 1 || !has_only_plain_conditions(model)) return std::nullopt;
  return test_boundary_count(model, mode, points_to_count_at(model));
}

std::optional<Failure> test_boundary_count(const Model& model, const Mode* mode, const Points& points) {
  if (!has_only_plain_conditions(model)) return std::nullopt;
  const int dimension = model.dimension();
  const Box& bounds = model.domain.bounds();
  std::vector<NodeId> residuals;
  for (const Equation& equation : model.equations) residuals.push_back(equation.residual);
  const Tape tape(model.graph, residuals);
  const Matrix jets = mode != nullptr ? mode->field.evaluate(points, tape.slots())
                                      : Matrix(std::ssize(tape.slots()), points.size());
  const Matrix partials =
      tape.run(points, jets, mode != nullptr ? mode->parameters : starts_of(model)).partials;
  const Symbol symbol(tape, partials);

  std::optional<Index> lacking;
  for (Index i = 0; i < points.size(); ++i) {
    const std::span normal = std::span(points.normals).subspan(i * dimension, dimension);
    if (std::ranges::any_of(model.periodic_axes, [&](int axis) { return std::abs(normal[axis]) == 1; }))
      continue;
    const int needed = conditions_needed(symbol.frozen(i), bounds, normal, model.time_axis,
                                         model.time_axis ? time_direction(model, *model.time_axis) : 1,
                                         parameter_axes(model));
    const int given = conditions_at(model, points[i], normal);
    if (needed > 0 && given > needed) return std::nullopt;
    if (given < needed && !lacking) lacking = i;
  }
  return lacking ? lack_of_condition(model, points[*lacking]) : std::nullopt;
}

}  // namespace jetspan::detail

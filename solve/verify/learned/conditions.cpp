#include "solve/verify/learned/conditions.h"

#include <algorithm>

#include "core/sampling.h"
#include "solve/forms/condition_count.h"
#include "solve/forms/symbol.h"
#include "solve/verify/boundary_count.h"

namespace jetspan::detail::learned {
namespace {

/// A constraint may stand in for an unknown's initial value, so for a system the count is only a doubt.
std::optional<Failure> test_initial_values(const Model& model, int axis) {
  if (std::ranges::count(model.periodic_axes, axis) > 0) return std::nullopt;
  int needed = 0;
  for (const std::vector<int>& orders : model.orders) needed += orders[axis];
  const auto given = std::ranges::count_if(model.conditions, [axis](const Condition& condition) {
    return condition.locus.fixed.size() == 1 && condition.locus.fixed[0].axis == axis;
  });
  if (given >= needed) return std::nullopt;
  return Failure{model.unknown_count() == 1 ? Status::ill_posed : Status::not_converged,
                 "the solution is not unique. " + missing_condition(model)};
}

std::optional<Failure> test_growth(Context& context, const Mode& mode, int axis) {
  constexpr Index count = 8;
  const Model& model = context.model();
  const Tape& tape = context.forms.all[0].tape;
  const Points points = sample_interior(model.domain, count, Sampling::random, context.random);
  const Matrix partials = tape.run(points, mode.field.evaluate(points, tape.slots()), {}).partials;
  const Symbol symbol(tape, partials);
  for (Index i = 0; i < points.size(); ++i)
    if (disturbances(symbol.frozen(i), model.domain.bounds(), axis, time_direction(model, axis)).is_unbounded)
      return Failure{
          model.linear ? Status::ill_posed : Status::not_converged,
          "ever finer waves grow ever faster, as when diffusion runs backwards. Check the signs, and "
          "the end of time that the values are given at"};
  return std::nullopt;
}

}  // namespace

std::optional<Failure> test_conditions(Context& context, const Approximation& approximation) {
  const Model& model = context.model();
  const Mode mode{approximation.field(context.forms, 0)};
  if (const std::optional<int> axis = model.time_axis) {
    if (std::optional<Failure> failure = test_initial_values(model, *axis)) return failure;
    if (std::optional<Failure> failure = test_growth(context, mode, *axis)) return failure;
  }
  const Index count = Index{policy.verdict.counted_points} * model.dimension();
  return test_boundary_count(model, &mode,
                             sample_locus(model, Locus(), count, Sampling::random, context.random));
}

}  // namespace jetspan::detail::learned

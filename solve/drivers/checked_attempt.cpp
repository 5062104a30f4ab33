#include "solve/drivers/checked_attempt.h"

#include "core/parameters.h"
#include "solve/drivers/delays.h"
#include "solve/drivers/differences.h"
#include "solve/drivers/growing_fields.h"
#include "solve/drivers/least_squares/lower_order.h"
#include "solve/drivers/rescaling.h"
#include "solve/drivers/weak/drifting_modes.h"
#include "solve/forms/policy.h"
#include "solve/verify/corners.h"
#include "solve/verify/ends.h"

namespace jetspan::detail {
namespace {

Attempt fit_by_trials(Budget& budget, Model model, const Trials& trials, Device& device, Couplings allowed) {
  model.observations = trials.readings;
  Attempt attempt;
  const auto solve = [&](const std::vector<double>& values, double tolerance) {
    Options options = budget.options;
    options.tolerance = tolerance;
    return budget.lend(options, [&](Budget& own) {
      return with_delays(own, trials.with_constants(values), device, allowed).result;
    });
  };
  attempt.result = fit_to_data(budget, model, forward_solves_by_differences(model, solve), starts_of(model),
                               attempt.fitted);
  return attempt;
}

}  // namespace

Attempt checked_attempt(Budget& budget, const Model& model, Device& device, Couplings allowed) {
  const std::optional<Trials>& trials = model.trials;
  const auto attempt_on = [&](const Model& own) {
    if (own.eigen && allowed != Couplings::least_squares)
      if (std::optional<Result> modes = weak::solve_drifting_modes(budget, own))
        return Attempt{std::move(*modes)};
    return with_delays(budget, own, device, allowed);
  };
  const bool has_fields = !model.field_fit.fields.empty() && !model.observations.empty();
  Attempt attempt = trials && !trials->readings.empty()
                        ? fit_by_trials(budget, model, *trials, device, allowed)
                    : has_fields ? fit_growing_fields(budget, model, attempt_on)
                                 : attempt_on(model);
  Result& result = attempt.result;
  const std::vector<double> units = extreme_units(model, result.modes[0].field);
  if (std::ranges::count(units, 1.0) < std::ssize(units) && !model.eigen && !trials &&
      model.weak_feature.empty() && !model.auto_feature) {
    attempt = best_attempt(budget, in_units(model, units), device, allowed);
    restore_units(units, result.modes[0]);
    result.modes[0].readings.clear();
    result.reference.field = {};
  }
  if (result.failure && !trials && !has_fields && !budget.monitor.should_stop())
    if (const std::optional<Model> lower = least_squares::with_lower_order(model)) {
      Attempt other = attempt_on(*lower);
      least_squares::keep_first_unknowns(model.unknown_count(), other.result);
      const std::optional<Failure>& failure = other.result.failure;
      if (!failure ||
          (failure->status == Status::not_converged && other.result.estimate() < result.estimate() &&
           result.failure->status == Status::not_converged))
        attempt = std::move(other);
    }
  // An estimate that the verdict did not trust gives way to the indicator.
  if (result.failure && result.estimate() <= budget.options.tolerance)
    for (double& error : result.errors) error = std::max(error, result.indicator);
  // An error as large as the variation that it is measured by may be of any size.
  for (double& error : result.errors)
    if (result.failure && error > policy.estimate.no_digit) error = INFINITY;
  if (!result.failure || (model.time_axis && result.failure->status == Status::not_converged))
    if (std::optional<Failure> closing = test_ends(model, result.modes[0], result.failure.has_value()))
      result.failure = std::move(closing);
  for (std::size_t k = 0; k < result.modes.size() && !result.failure; ++k)
    result.failure = test_corners(model, result.modes[k], budget.options.tolerance);
  return attempt;
}

}  // namespace jetspan::detail

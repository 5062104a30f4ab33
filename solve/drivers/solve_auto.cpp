#include "solve/drivers/solve_auto.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/parameters.h"
#include "jetspan/errors.h"
#include "nn/waves.h"
#include "solve/drivers/choice.h"
#include "solve/drivers/differences.h"
#include "solve/drivers/least_squares/lower_order.h"
#include "solve/drivers/rescaling.h"
#include "solve/drivers/trefftz/steady.h"
#include "solve/forms/policy.h"
#include "solve/solution/mode_size.h"
#include "solve/verify/corners.h"

namespace jetspan::detail {
namespace {

Attempt fit_by_trials(Budget& budget, Model model, const Trials& trials, Device& device, Couplings allowed) {
  model.observations = trials.readings;
  Attempt attempt;
  const auto solve = [&](const std::vector<double>& values, double tolerance) {
    Options options = budget.options;
    options.tolerance = tolerance;
    return budget.lend(options, [&](Budget& own) {
      return best_attempt(own, trials.with_constants(values), device, allowed).result;
    });
  };
  attempt.result = fit_to_data(budget, model, forward_solves_by_differences(model, solve), starts_of(model),
                               attempt.fitted);
  return attempt;
}

/// Solves again in other units if an unknown turns out to be of an extreme size, and at a lower order if a
/// beam fails.
Attempt checked_attempt(Budget& budget, const Model& model, Device& device, Couplings allowed) {
  const std::optional<Trials>& trials = model.trials;
  Attempt attempt = trials && !trials->readings.empty()
                        ? fit_by_trials(budget, model, *trials, device, allowed)
                        : best_attempt(budget, model, device, allowed);
  Result& result = attempt.result;
  const std::vector<double> units = extreme_units(model, result.modes[0].field);
  if (std::ranges::count(units, 1.0) < std::ssize(units) && !model.eigen && !trials &&
      model.weak_feature.empty()) {
    attempt = best_attempt(budget, in_units(model, units), device, allowed);
    restore_units(units, result.modes[0]);
    result.modes[0].readings.clear();
    result.reference.field = {};
  }
  if (result.failure && !trials && !budget.monitor.should_stop())
    if (const std::optional<Model> lower = least_squares::with_lower_order(model)) {
      Attempt other = best_attempt(budget, *lower, device, allowed);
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
  for (std::size_t k = 0; k < result.modes.size() && !result.failure; ++k)
    result.failure = test_corners(model, result.modes[k], budget.options.tolerance);
  return attempt;
}

void finish_modes(const Model& model, int eigenvalue, Outcome& outcome) {
  std::ranges::stable_sort(outcome.modes, {}, [&](const Mode& mode) { return mode.parameters[eigenvalue]; });
  for (Mode& mode : outcome.modes) {
    set_mode_size(model, mode);
    outcome.summary.eigenvalues.push_back(mode.parameters[eigenvalue]);
  }
}

}  // namespace

Outcome solve_auto(const Model& model, const Options& options, Device& device, Monitor& monitor,
                   Couplings allowed, const Mode* start) {
  if (!model.observations.empty() && !fits_constants(model))
    throw InputError(
        "the method `auto` uses [[data]] only to find the constants under [fit]; name them there, or choose "
        "the method `pinn` or `rbf`");
  Budget budget(options, monitor, device.accelerator());
  budget.start = start;
  Attempt attempt;
  try {
    attempt = checked_attempt(budget, model, device, allowed);
  } catch (const Interrupted& interrupted) {
    if (interrupted.out_of_memory)
      throw ResourceError(
          fmt::format("{} is too small for even the coarsest patches", budget.memory_limit()));
    throw ResourceError(
        fmt::format("{} before even the coarsest patches were solved",
                    monitor.was_cancelled() ? "the solve was interrupted" : "the time limit was reached"));
  }
  const Result& result = attempt.result;
  const bool is_weak = attempt.basis.empty() &&
                       dynamic_cast<const Waves*>(result.modes[0].field.patches()[0].basis.get()) == nullptr;
  Summary summary{.status = result.failure ? result.failure->status : Status::converged,
                  .message = result.failure ? result.failure->message : "",
                  .error_estimate = result.estimate(),
                  .residual = result.residual,
                  .fitted = std::move(attempt.fitted),
                  .patches = static_cast<int>(result.modes[0].field.patches().size()),
                  .cut_short = result.failure && monitor.should_stop(),
                  .basis = !attempt.basis.empty() ? attempt.basis
                           : is_weak              ? "polynomials"
                                                  : "sine layer",
                  .coupling = is_weak ? "weak" : "least squares"};
  // A constant that conditions fix has no statistical error, only that of the solve.
  const bool has_statistics = !summary.fitted.empty();
  for (std::size_t p = 0; p < model.parameters.size() && !has_statistics; ++p) {
    if (!is_fitted(model.parameters[p])) continue;
    const double value = result.modes[0].parameters[p];
    summary.fitted.push_back(
        {model.parameters[p].name, value,
         result.errors.empty() ? INFINITY : std::abs(value - result.reference.parameters[p])});
  }
  const std::vector<Patch>& others = result.reference.field.patches();
  const bool has_other = !model.time_axis && !model.eigen && model.observations.empty() && !others.empty() &&
                         others[0].basis != result.modes[0].field.patches()[0].basis;
  Outcome outcome{std::move(attempt.result.modes), std::move(summary)};
  outcome.is_other_nested = attempt.basis == trefftz::basis_name;
  if (has_other) outcome.other = std::move(attempt.result.reference);
  if (model.eigen) finish_modes(model, model.eigen->parameter, outcome);
  return outcome;
}

}  // namespace jetspan::detail

#include "solve/drivers/solve_auto.h"

#include <fmt/format.h>

#include <algorithm>

#include "jetspan/errors.h"
#include "solve/basis/piecewise.h"
#include "solve/drivers/least_squares/curved_jump.h"
#include "solve/drivers/least_squares/eigenproblem.h"
#include "solve/drivers/least_squares/forward.h"
#include "solve/drivers/least_squares/lower_order.h"
#include "solve/drivers/moving_switch.h"
#include "solve/drivers/rescaling.h"
#include "solve/drivers/weak/eigenproblem.h"
#include "solve/drivers/weak/steady.h"
#include "solve/forms/policy.h"
#include "solve/solution/describe.h"
#include "solve/solution/mode_size.h"
#include "solve/time/slabs.h"
#include "solve/verify/boundary_count.h"
#include "solve/verify/corners.h"
#include "solve/verify/verdict.h"

namespace jetspan::detail {
namespace {

/// What one coupling has made of a problem.
struct Attempt {
  Result result;
  std::vector<FittedConstant> fitted;  ///< To data.
};

bool is_fitted(const Parameter& parameter) { return parameter.kind == Parameter::Kind::fitted; }

std::vector<double> starts_of(const Model& model) {
  std::vector<double> parameters;
  for (const Parameter& parameter : model.parameters) parameters.push_back(parameter.start);
  return parameters;
}

/// Nothing if the problem does not suit them. `refusal` then says why, and whether that makes it ill-posed.
std::optional<Attempt> on_weak_patches(Budget& budget, const Model& model,
                                       std::optional<Failure>& refusal) try {
  Attempt attempt;
  const std::vector<double> parameters = starts_of(model);
  attempt.result =
      model.eigen ? weak::solve_eigenproblem(budget, model, parameters)
      : model.observations.empty()
          ? weak::solve_steady(budget, model, parameters)
          : fit_to_data(budget, model, weak::forward_solves(budget, model), parameters, attempt.fitted);
  return attempt;
} catch (const weak::Underdetermined& lack) {
  if (model.dimension() > 1 && model.observations.empty()) refusal = lack_of_condition(model, lack.point);
  return std::nullopt;
} catch (const weak::Unbalanced& why) {
  const auto fixes_a_value = [&](const Condition& condition) {
    return condition.locus.kind != Locus::Kind::once && std::ranges::any_of(model.graph.slots({&condition.residual, 1}), [](Slot slot) { return slot.derivative.order() == 0; });
  };
  // With a value given as well, it is a surplus condition that may be at fault.
  refusal = std::ranges::any_of(model.conditions, fixes_a_value) ? Failure{Status::not_converged, why.reason} : lack_of_balance();
  return std::nullopt;
} catch (const weak::Singular&) {
  if (model.observations.empty())
    refusal = {
        Status::ill_posed,
        "the problem has no unique solution: a constant is at a resonance (an eigenvalue), so that a free "
        "wave changes no equation and no condition"};
  return std::nullopt;
} catch (const weak::Unsuitable& why) {
  refusal = {Status::not_converged, why.reason};
  return std::nullopt;
}

Attempt by_least_squares(Budget& budget, const Model& model, Device& device) {
  using namespace least_squares;
  if (model.curved_flux_jump && (model.eigen || !model.observations.empty()))
    throw InputError(
        quoted(*model.curved_flux_jump) +
        " has a material that jumps on a curved, slanted or moving surface. With [eigen] or [[data]] "
        "that needs weak patches, which cannot solve this problem; smooth the jump with tanh");
  Attempt attempt;
  Context context(model, budget, device);
  const std::vector<double> parameters = starts_of(model);
  if (!model.observations.empty()) {
    const Operators operators(model, false);
    const auto forward = [&](const std::vector<double>& values, double tolerance,
                             const std::vector<int>& tangents) {
      return solve_forward(context, operators, values, tolerance, tangents);
    };
    attempt.result = fit_to_data(budget, model, forward, parameters, attempt.fitted);
  } else {
    attempt.result = model.eigen ? solve_eigenproblem(context, model, parameters)
                     : model.curved_flux_jump
                         ? solve_with_curved_jump(context, model, parameters)
                         : solve_forward(context, Operators(model), parameters, budget.options.tolerance);
  }
  return attempt;
}

/// The last digits of a smooth solution are the sine layer's strength. Nothing unless it gets them quickly.
std::optional<Attempt> on_plain_shape(Budget& budget, const Model& model, Device& device) try {
  if (model.dimension() != 2 || budget.options.tolerance > policy.plain_trial.tolerance ||
      !weak::is_plain(budget, model, starts_of(model)))
    return std::nullopt;
  Budget trial(budget.options, budget.monitor);
  trial.work_ceiling = policy.plain_trial.work;
  Attempt attempt = by_least_squares(trial, model, device);
  return attempt.result.failure ? std::nullopt : std::optional(std::move(attempt));
} catch (const weak::Unsuitable&) {
  return std::nullopt;
}

/// Least squares keeps a digit or two more where rounding ends a solve, and tells why a problem has no
/// solution.
Attempt best_attempt(Budget& budget, const Model& model, Device& device, Couplings allowed) {
  std::optional<Attempt> first;
  std::optional<Failure> refusal;
  const bool is_steady = model.flux_form && !model.time_axis && allowed == Couplings::both;
  if (is_steady) first = on_plain_shape(budget, model, device);
  if (is_steady && !first)
    first = on_weak_patches(budget, model, refusal);
  if (first) {
    const Result& result = first->result;
    const bool lost = !result.errors.empty() && std::ranges::min(result.errors) > policy.weak.unresolved;
    if (!result.failure || !result.exhausted || model.curved_flux_jump ||
        !(lost || result.estimate() < policy.weak.rounding_error))
      return std::move(*first);
  }
  const auto is_ill_posed = [](const std::optional<Failure>& failure) {
    return failure && failure->status == Status::ill_posed;
  };
  if (!first && !is_ill_posed(refusal) && model.linear)
    if (std::optional<Failure> lack = test_boundary_count(model, nullptr)) refusal = std::move(lack);
  if (std::optional<Failure> resonance = test_wave_ends(model)) refusal = std::move(resonance);
  // What is known to be ill-posed needs only some solution to show.
  Options options = budget.options;
  if (is_ill_posed(refusal)) options.tolerance = std::max(options.tolerance, policy.controller.lost_error);
  Budget fresh(options, budget.monitor);
  fresh.has_solution = budget.has_solution && (first || !refusal);
  fresh.work_ceiling = is_ill_posed(refusal) ? policy.plain_trial.work : budget.work_ceiling - budget.work;
  try {
    Attempt second = by_least_squares(fresh, least_squares::with_march_axis(model), device);
    budget.work += fresh.work;
    std::optional<Failure>& failure = second.result.failure;
    if (!first && !model.linear && !is_ill_posed(refusal) &&
        second.result.estimate() < policy.controller.lost_error)
      if (std::optional<Failure> lack = test_boundary_count(model, second.result.modes.data()))
        refusal = std::move(lack);
    if (is_ill_posed(refusal))
      failure = refusal;
    else if (refusal && failure && failure->status == Status::not_converged)
      failure->message +=
          fmt::format(" (Least squares was used because on weak patches {}.)", refusal->message);
    const bool better = !first || !failure ||
                        (is_ill_posed(failure) ? first->result.estimate() > policy.weak.unresolved
                                               : second.result.estimate() < first->result.estimate());
    if (better) return second;
  } catch (const Interrupted&) {
    if (!first) throw;
  }
  return std::move(*first);
}

Attempt fit_moving_switches(Budget& budget, Model model, const MovingSwitches& moving, Device& device,
                            Couplings allowed) {
  model.observations = moving.readings;
  Attempt attempt;
  const auto solve = [&](const std::vector<double>& values, double tolerance) {
    Options options = budget.options;
    options.tolerance = tolerance;
    Budget own(options, budget.monitor);
    own.work_ceiling = budget.work_ceiling - budget.work;
    own.has_solution = budget.has_solution;
    Attempt solved = best_attempt(own, moving.with_constants(values), device, allowed);
    budget.work += own.work;
    budget.has_solution = true;
    return std::move(solved.result);
  };
  attempt.result = fit_to_data(budget, model, forward_solves_by_differences(model, solve), starts_of(model),
                               attempt.fitted);
  return attempt;
}

/// Solves again in other units if an unknown turns out to be of an extreme size.
Attempt checked_attempt(Budget& budget, const Model& model, Device& device, Couplings allowed) {
  const std::optional<MovingSwitches>& moving = model.moving_switches;
  Attempt attempt = moving && !moving->readings.empty()
                        ? fit_moving_switches(budget, model, *moving, device, allowed)
                        : best_attempt(budget, model, device, allowed);
  Result& result = attempt.result;
  const std::vector<double> units = extreme_units(model, result.modes[0].field);
  if (std::ranges::count(units, 1.0) < std::ssize(units) && !model.eigen && !moving) {
    attempt = best_attempt(budget, in_units(model, units), device, allowed);
    restore_units(units, result.modes[0]);
  }
  if (result.failure && !moving && !budget.monitor.should_stop())
    if (const std::optional<Model> lower = least_squares::with_lower_order(model)) {
      Attempt other = best_attempt(budget, *lower, device, allowed);
      least_squares::keep_first_unknowns(model.unknown_count(), other.result);
      const std::optional<Failure>& failure = other.result.failure;
      if (!failure || (failure->status == Status::not_converged && other.result.estimate() < result.estimate() && result.failure->status == Status::not_converged)) attempt = std::move(other);
    }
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
                   Couplings allowed) {
  if (!model.observations.empty() && std::ranges::none_of(model.parameters, is_fitted))
    throw InputError(
        "the method `auto` uses [[data]] only to find the constants under [fit]; name them there, or choose "
        "the method `pinn` or `rbf`");
  Budget budget(options, monitor);
  Attempt attempt;
  try {
    attempt = checked_attempt(budget, model, device,
                              options.device == DeviceKind::cpu ? allowed : Couplings::least_squares);
  } catch (const Interrupted& interrupted) {
    if (interrupted.out_of_memory)
      throw ResourceError(
          fmt::format("the memory budget of {:.3g} GB is too small for even the coarsest patches",
                      budget.memory_budget / 1e9));
    throw ResourceError(
        fmt::format("{} before even the coarsest patches were solved",
                    monitor.was_cancelled() ? "the solve was interrupted" : "the time limit was reached"));
  }
  const Result& result = attempt.result;
  const bool is_weak =
      dynamic_cast<const PiecewisePolynomials*>(result.modes[0].field.patches()[0].basis.get()) != nullptr;
  Summary summary{.status = result.failure ? result.failure->status : Status::converged,
                  .message = result.failure ? result.failure->message : "",
                  .error_estimate = result.estimate(),
                  .residual = result.residual,
                  .fitted = std::move(attempt.fitted),
                  .patches = static_cast<int>(result.modes[0].field.patches().size()),
                  .cut_short = result.failure && monitor.should_stop(),
                  .basis = is_weak ? "polynomials" : "sine layer",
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
  Outcome outcome{std::move(attempt.result.modes), std::move(summary)};
  if (model.eigen) finish_modes(model, model.eigen->parameter, outcome);
  return outcome;
}

}  // namespace jetspan::detail

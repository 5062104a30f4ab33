#include "solve/drivers/choice.h"

#include <fmt/format.h>

#include "core/parameters.h"
#include "core/problem/viscosity.h"
#include "jetspan/errors.h"
#include "solve/drivers/learned/solve.h"
#include "solve/drivers/least_squares/curved_jump.h"
#include "solve/drivers/least_squares/eigenproblem.h"
#include "solve/drivers/least_squares/forward.h"
#include "solve/drivers/trefftz/steady.h"
#include "solve/drivers/weak/eigenproblem.h"
#include "solve/drivers/weak/forward_steps.h"
#include "solve/drivers/weak/steady.h"
#include "solve/drivers/weak/transient.h"
#include "solve/drivers/weak/vanishing_viscosity.h"
#include "solve/solution/describe.h"
#include "solve/time/slabs.h"
#include "solve/verify/boundary_count.h"
#include "solve/verify/verdict.h"

namespace jetspan::detail {
namespace {

/// Diffusion that depends on the unknowns may vanish. If it does at the start, or plain steps fail on it, it
/// gets a viscosity.
Result through_time(Budget& budget, const Model& model, const Evolution& evolution,
                    const std::vector<double>& parameters) {
  const auto viscous = [&] {
    return weak::solve_by_vanishing_viscosity(budget, model, parameters, weak::IfSmooth::go_on);
  };
  if (weak::starts_dry(model, evolution, parameters))
    if (std::optional<Result> limit = viscous()) return std::move(*limit);
  Result plain;
  try {
    plain = weak::solve_transient(budget, model, evolution, parameters);
  } catch (const weak::Degenerate&) {
    if (std::optional<Result> limit = viscous()) return std::move(*limit);
    throw;
  }
  if (!plain.failure || plain.failure->status == Status::ill_posed || budget.monitor.should_stop(0.9))
    return plain;
  try {
    if (std::optional<Result> limit = plain.failure->is_degenerate ? viscous() : std::nullopt;
        limit && std::isfinite(limit->estimate()))
      return std::move(*limit);
  } catch (const weak::Unsuitable&) {
  } catch (const Interrupted&) {
  }
  return plain;
}

/// Nothing if the problem does not suit them. `refusal` then says why, and whether that makes it ill-posed.
std::optional<Attempt> on_weak_patches(Budget& budget, const Model& model,
                                       const std::optional<Evolution>& evolution,
                                       std::optional<Failure>& refusal) try {
  Attempt attempt;
  const std::vector<double> parameters = starts_of(model);
  if (!model.observations.empty()) {
    const ForwardSolve forward =
        evolution ? weak::forward_steps(budget, model, *evolution) : weak::forward_solves(budget, model);
    attempt.result = fit_to_data(budget, model, forward, parameters, attempt.fitted);
  } else {
    attempt.result = evolution     ? through_time(budget, model, *evolution, parameters)
                     : model.eigen ? weak::solve_eigenproblem(budget, model, parameters)
                                   : weak::solve_steady(budget, model, parameters);
  }
  return attempt;
} catch (const weak::Underdetermined& lack) {
  if (lack.point.size() > 1 && model.observations.empty()) {
    std::vector<double> point = lack.point;
    if (evolution) point.insert(point.begin() + model.time_axis.value_or(0), evolution->last);
    refusal = lack_of_condition(model, point);
  }
  return std::nullopt;
} catch (const weak::Unbalanced& why) {
  const auto fixes_a_value = [&](const Condition& condition) {
    return condition.locus.kind != Locus::Kind::once &&
           std::ranges::any_of(model.graph.slots({&condition.residual, 1}),
                               [](Slot slot) { return slot.derivative.order() == 0; });
  };
  // With a value given as well, it is a surplus condition that may be at fault.
  refusal = std::ranges::any_of(model.conditions, fixes_a_value) ? Failure{Status::not_converged, why.reason}
                                                                 : lack_of_balance();
  return std::nullopt;
} catch (const weak::Singular&) {
  if (model.observations.empty())
    refusal = {
        Status::ill_posed,
        "the problem has no unique solution: a constant is at a resonance (an eigenvalue), so that a free "
        "wave changes no equation and no condition"};
  return std::nullopt;
} catch (const weak::Backward& why) {
  refusal = {Status::not_converged, why.reason};
  if (model.linear && model.unknown_count() == 1)
    refusal = {Status::ill_posed,
               "ever finer waves grow ever faster, as when diffusion runs backwards, so the least change in "
               "the data changes the solution without bound. Check the signs, and the end of time that the "
               "values are given at"};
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

/// Nothing if the problem does not suit it.
std::optional<Attempt> on_own_layer(Budget& budget, const Model& model) try {
  return Attempt{trefftz::solve_steady(budget, model), {}, trefftz::basis_name};
} catch (const trefftz::Declined& why) {
  if (!model.domain.is_open()) return std::nullopt;
  throw InputError(fmt::format(
      "an open domain needs a steady, linear problem with constant coefficients in each material, and {}. "
      "Otherwise put a large disk or ball in the place of 'everywhere'",
      why.reason));
}

/// The last digits of a smooth solution are the sine layer's strength. Nothing unless it gets them quickly.
std::optional<Attempt> on_plain_shape(Budget& budget, const Model& model, Device& device) try {
  if (model.dimension() != 2 || budget.options.tolerance > policy.plain_trial.tolerance ||
      !weak::is_plain(budget, model, starts_of(model)))
    return std::nullopt;
  Budget trial(budget.options, budget);
  trial.work_ceiling = policy.plain_trial.work;
  Attempt attempt = by_least_squares(trial, model, device);
  return attempt.result.failure ? std::nullopt : std::optional(std::move(attempt));
} catch (const weak::Unsuitable&) {
  return std::nullopt;
}

/// Slabs keep more of the last digits on a line of one material, and find constants from surplus conditions.
/// They lose some of what a sudden start passes to an auxiliary unknown.
std::optional<Evolution> stepped_evolution(const Model& model, double tolerance) {
  const bool has_materials =
      model.curved_flux_jump ||
      std::ranges::any_of(model.breaks, [](const Break& plane) { return !plane.matchings.empty(); });
  const bool fits = fits_constants(model);
  if ((fits && model.observations.empty()) ||
      (model.dimension() == 2 && !has_materials && !(fits && model.auxiliary_count > 0) &&
       (fits || tolerance <= policy.plain_trial.tolerance)))
    return std::nullopt;
  return evolution_of(model);
}

/// Least squares keeps a digit or two more where rounding ends a solve, and tells why a problem has no
/// solution.
bool may_do_better(const Model& model, const Result& result) {
  if (!result.failure || model.curved_flux_jump) return false;
  if (model.time_axis)
    return model.dimension() == 2 && result.failure->status == Status::not_converged &&
           result.estimate() < policy.steps.last_digits;
  const bool lost = !result.errors.empty() && std::ranges::min(result.errors) > policy.weak.unresolved;
  return result.exhausted && (lost || result.estimate() < policy.weak.rounding_error);
}

bool is_ill_posed(const std::optional<Failure>& failure) {
  return failure && failure->status == Status::ill_posed;
}

Attempt only_on_weak_patches(Budget& budget, const Model& model, Couplings allowed) {
  std::optional<Failure> refusal;
  const std::optional<Evolution> evolution = evolution_of(model);
  const bool fits = model.observations.empty() && fits_constants(model);
  if (allowed != Couplings::least_squares && model.flux_form && (!model.time_axis || (evolution && !fits)))
    if (std::optional<Attempt> attempt = on_weak_patches(budget, model, evolution, refusal))
      return std::move(*attempt);
  if (is_ill_posed(refusal))
    throw InputError(fmt::format("{}; with it, {}", model.weak_feature, refusal.value_or(Failure()).message));
  throw InputError(fmt::format("{} needs weak patches, {}", model.weak_feature,
                               refusal ? "on which " + refusal->message
                                       : "which take equations of second order in up to three dimensions, "
                                         "steady or from initial values"));
}

/// On a learned layer. Where that fails and the coordinates are still few, a sine layer gets the time that is
/// left.
std::optional<Attempt> with_many_coordinates(Budget& budget, const Model& model, Device& device) {
  std::optional<Result> learned = learned::solve(budget, model);
  if (!learned) return std::nullopt;
  Attempt first{.result = std::move(*learned), .basis = "learned layer"};
  if (!first.result.failure || is_ill_posed(first.result.failure) ||
      !learned::may_give_way(model, first.result) || budget.monitor.should_stop(0.9))
    return first;
  try {
    Attempt second = best_attempt(budget, model, device, Couplings::least_squares);
    if (!second.result.failure) return second;
  } catch (const Interrupted&) {
  }
  return first;
}

/// A conservation law is solved with a vanishing viscosity, unless its solution is smooth.
Attempt with_shocks(Budget& budget, const Model& model, Device& device) {
  const auto viscous = [&](weak::IfSmooth if_smooth) -> std::optional<Result> {
    if (fits_constants(model)) return std::nullopt;
    try {
      return weak::solve_by_vanishing_viscosity(budget, model, starts_of(model), if_smooth);
    } catch (const weak::Unsuitable&) {
      return std::nullopt;
    }
  };
  const bool may_break = !model.linear || !model.breaks.empty();
  if (std::optional<Result> limit = may_break ? viscous(weak::IfSmooth::give_way) : std::nullopt)
    return {std::move(*limit)};

  Options options = budget.options;
  if (may_break) options.max_seconds *= policy.viscosity.smooth_time;
  Attempt smooth = budget.lend(
      options, [&](Budget& own) { return best_attempt(own, model, device, Couplings::least_squares); });
  if (!smooth.result.failure || is_ill_posed(smooth.result.failure) || budget.monitor.should_stop(0.9))
    return smooth;
  std::optional<Result> limit;
  try {
    limit = viscous(weak::IfSmooth::go_on);
  } catch (const Interrupted&) {
  }
  return limit && (!limit->failure || limit->estimate() < smooth.result.estimate())
             ? Attempt{std::move(*limit)}
             : smooth;
}

Attempt on_patches(Budget& budget, const Model& model, Device& device, Couplings allowed) {
  if (!model.weak_feature.empty()) return only_on_weak_patches(budget, model, allowed);
  if (has_inviscid_unknown(model) && allowed != Couplings::least_squares)
    return with_shocks(budget, model, device);
  std::optional<Attempt> first;
  std::optional<Failure> refusal;
  if (model.flux_form && allowed != Couplings::least_squares) {
    const std::optional<Evolution> evolution = stepped_evolution(model, budget.options.tolerance);
    if (!model.time_axis) first = on_plain_shape(budget, model, device);
    if (!first && (evolution || !model.time_axis)) first = on_weak_patches(budget, model, evolution, refusal);
  }
  if (first && !may_do_better(model, first->result)) return std::move(*first);
  if (!first && !is_ill_posed(refusal) && model.linear)
    if (std::optional<Failure> lack = test_boundary_count(model, nullptr)) refusal = std::move(lack);
  if (std::optional<Failure> resonance = test_wave_ends(model)) refusal = std::move(resonance);
  // What is known to be ill-posed needs only some solution to show.
  Options options = budget.options;
  if (is_ill_posed(refusal)) options.tolerance = std::max(options.tolerance, policy.controller.lost_error);
  Budget fresh(options, budget);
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
    const bool better =
        !first || !failure ||
        (is_ill_posed(failure) ? first->result.estimate() > policy.weak.unresolved
                               : !model.time_axis && second.result.estimate() < first->result.estimate());
    if (better) return second;
  } catch (const Interrupted&) {
    if (!first) throw;
  }
  return std::move(*first);
}

}  // namespace

Attempt best_attempt(Budget& budget, const Model& model, Device& device, Couplings allowed) {
  if (allowed != Couplings::least_squares)
    if (std::optional<Attempt> attempt = with_many_coordinates(budget, model, device))
      return std::move(*attempt);
  std::optional<Attempt> own =
      allowed == Couplings::all || model.domain.is_open() ? on_own_layer(budget, model) : std::nullopt;
  if (!own) return on_patches(budget, model, device, allowed);
  const bool is_only_way = model.domain.is_open() || !model.loads.empty();
  if (!own->result.failure || is_only_way || budget.monitor.should_stop()) return std::move(*own);
  try {
    Attempt other = on_patches(budget, model, device, allowed);
    const bool is_cut_short =
        other.result.failure && !is_ill_posed(other.result.failure) && budget.monitor.should_stop(0.5);
    if (!is_cut_short || other.result.estimate() <= own->result.estimate()) return other;
  } catch (const Interrupted& interrupted) {
    if (interrupted.out_of_memory) return std::move(*own);
  }
  own->result.failure.reset();
  own->result.failure = explain(budget, model, own->result, budget.options.tolerance, Stop::time);
  return std::move(*own);
}

}  // namespace jetspan::detail

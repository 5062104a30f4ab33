#include "solve/drivers/solve_auto.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/parameters.h"
#include "jetspan/errors.h"
#include "nn/waves.h"
#include "solve/drivers/choice.h"
#include "solve/drivers/differences.h"
#include "solve/drivers/growing_fields.h"
#include "solve/drivers/least_squares/lower_order.h"
#include "solve/drivers/rescaling.h"
#include "solve/drivers/trefftz/steady.h"
#include "solve/forms/policy.h"
#include "solve/solution/describe.h"
#include "solve/solution/integral.h"
#include "solve/solution/mode_size.h"
#include "solve/solution/past.h"
#include "solve/time/slabs.h"
#include "solve/verify/corners.h"

namespace jetspan::detail {
namespace {

/// Only a march in slabs keeps a past for delays to read.
Attempt with_delays(Budget& budget, const Model& model, Device& device, Couplings allowed) {
  if (!model.has_delay()) return best_attempt(budget, model, device, allowed);
  const Model bound = with_past(model);
  const int time = model.time_axis.value_or(0);
  const auto is_later = [&](const Condition& condition) {
    return std::ranges::any_of(condition.locus.fixed, [&](Locus::Fixed plane) {
      return plane.axis == time && plane.value != model.domain.bounds().lo[time];
    });
  };
  if (!least_squares::can_march(least_squares::Operators(bound)) ||
      std::ranges::any_of(model.conditions, is_later))
    throw InputError(
        "a delay needs an initial value problem, in which some unknown has a rate. There can be no condition "
        "at a later "
        "time, no 'periodic t', no integral over the time, and no fitted constant without [[data]]");
  Attempt attempt = best_attempt(budget, bound, device, Couplings::least_squares);
  attempt.result.unmet = nullptr;
  return attempt;
}

/// The ends of a range that moves must not cross. Where they nearly meet, that is why a march has failed.
std::optional<Failure> test_ends(const Model& model, const Mode& mode, bool has_failed) {
  constexpr double closed = 1e-2, rounding = 1e-4;  // Of the first width, and of the largest.
  if (std::ranges::none_of(model.maps, &AxisMap::moves)) return std::nullopt;
  const Points points = integration_rule(model.domain, mode.field);
  const Tape tape(model.graph, {&model.density, 1}, Tape::Derivatives::none);
  const Matrix densities =
      tape.run(points, mode.field.evaluate(points, tape.slots()), mode.parameters).values;
  const double largest = std::ranges::max(densities.values());
  const bool starts_open =
      std::ranges::all_of(model.maps, [](const AxisMap& map) { return map.kind == AxisMap::Kind::plain; });
  for (Index i = 0; i < points.size(); ++i)
    if (has_failed ? starts_open && densities(0, i) < closed * densities(0, 0)
                   : densities(0, i) < -rounding * largest)
      return Failure{
          .message = fmt::format("the ends of a range meet or cross near {}; end the time before that, or "
                                 "give the end a [guess]",
                                 describe_point(model, points[i]))};
  return std::nullopt;
}

/// A front that starts with no width is guessed to grow as the root of the time. This has it grow as the
/// time, as it does where the flux starts finite. Nothing if there is no such front.
std::optional<Model> with_slower_start(const Model& model) {
  const int time = model.time_axis.value_or(0);
  if (model.map_of(time).kind != AxisMap::Kind::square) return std::nullopt;
  Model other = model;
  const NodeId root = other.graph.coordinate(time);
  for (NodeId& guess : other.guesses)
    if (guess != no_node)
      guess = other.graph.substitute(guess, {{root, other.graph.make(Op::multiply, root, root)}});
  return other;
}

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

/// Solves again in other units if an unknown turns out to be of an extreme size, and at a lower order if a
/// beam fails.
Attempt checked_attempt(Budget& budget, const Model& model, Device& device, Couplings allowed) {
  const std::optional<Trials>& trials = model.trials;
  const auto attempt_on = [&](const Model& own) { return with_delays(budget, own, device, allowed); };
  const bool has_fields = !model.field_fit.fields.empty() && !model.observations.empty();
  Attempt attempt = trials && !trials->readings.empty()
                        ? fit_by_trials(budget, model, *trials, device, allowed)
                    : has_fields ? fit_growing_fields(budget, model, attempt_on)
                                 : attempt_on(model);
  Result& result = attempt.result;
  // From a poor guess, Newton's method may find the front's mirror image.
  if (!result.failure && model.observations.empty() && test_ends(model, result.modes[0], false))
    if (const std::optional<Model> slower = with_slower_start(model)) try {
        attempt = attempt_on(*slower);
      } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the first attempt is reported.
      }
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

/// They ascend by their real parts and, where those agree within the error, by their imaginary ones.
void finish_modes(const Model& model, const EigenRequest& request, Outcome& outcome) {
  const auto value_of = [&](const Mode& mode) { return request.value_in(mode.parameters); };
  std::vector<Mode>& modes = outcome.modes;
  double size = 0;
  for (const Mode& mode : modes) size = std::max(size, std::abs(value_of(mode)));
  const double share = std::clamp(outcome.summary.error_estimate.value_or(0), 1e-13, 1e-3);
  for (Mode& mode : modes)
    if (const std::complex<double> value = value_of(mode);
        std::abs(value.imag()) <= std::max(share * std::abs(value), 1e-13 * size))
      request.set(mode.parameters, value.real());
  std::ranges::stable_sort(modes, {}, [&](const Mode& mode) { return value_of(mode).real(); });
  for (auto first = modes.begin(); first != modes.end() && request.is_complex;) {
    const auto last = std::find_if(first + 1, modes.end(), [&](const Mode& mode) {
      return value_of(mode).real() - value_of(*first).real() > 10 * share * std::abs(value_of(mode));
    });
    std::stable_sort(first, last,
                     [&](const Mode& a, const Mode& b) { return value_of(a).imag() < value_of(b).imag(); });
    first = last;
  }
  for (Mode& mode : modes) {
    set_mode_size(model, mode);
    outcome.summary.eigenvalues.push_back(value_of(mode).real());
    if (request.is_complex) outcome.summary.eigenvalues_im.push_back(value_of(mode).imag());
  }
}

}  // namespace

Outcome solve_auto(const Model& model, const Options& options, Device& device, Monitor& monitor,
                   Couplings allowed, const Mode* start) {
  if (start != nullptr && start->spread.rows() > 0) {
    Outcome outcome = solve_auto(as_fitted(model, *start), options, device, monitor, Couplings::patches);
    outcome.modes[0].spread = start->spread;
    outcome.other.reset();
    return outcome;
  }
  if (!model.observations.empty() && !fits_constants(model) && model.field_fit.fields.empty())
    throw InputError(
        "the method `auto` uses [[data]] to find what is under [fit], or a missing boundary or initial value "
        "of a real "
        "problem, and there is neither; name a constant or a field there, or choose the method `pinn` or "
        "`rbf`");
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
                  .notes = result.notes,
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
  const bool has_statistics = !model.observations.empty() || !summary.fitted.empty();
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
  outcome.needs_complex = result.failure && result.failure->needs_complex;
  if (model.eigen) finish_modes(model, *model.eigen, outcome);
  return outcome;
}

}  // namespace jetspan::detail

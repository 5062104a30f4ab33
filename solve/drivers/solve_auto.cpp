#include "solve/drivers/solve_auto.h"

#include <fmt/format.h>

#include "core/parameters.h"
#include "jetspan/errors.h"
#include "nn/waves.h"
#include "solve/drivers/checked_attempt.h"
#include "solve/drivers/growing_fields.h"
#include "solve/drivers/trefftz/steady.h"
#include "solve/solution/mode_order.h"

namespace jetspan::detail {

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
        "of a real problem, and there is neither; name a constant or a field there, or choose the method "
        "`pinn` or `rbf`");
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

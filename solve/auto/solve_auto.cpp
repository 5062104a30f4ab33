#include "solve/auto/solve_auto.h"

#include <fmt/format.h>

#include <algorithm>

#include "jetspan/errors.h"
#include "solve/auto/bad_data.h"
#include "solve/auto/curved_jump.h"
#include "solve/auto/eigenproblem.h"
#include "solve/auto/fit.h"
#include "solve/auto/forward.h"

namespace jetspan::detail {
namespace {

using namespace automatic;

Pass dispatch(Context& context, const Model& model, Summary& summary) {
  std::vector<double> parameters;
  for (const Parameter& parameter : model.parameters) parameters.push_back(parameter.start);
  const auto is_fitted = [](const Parameter& parameter) { return parameter.kind == Parameter::Kind::fitted; };
  const bool fits = std::any_of(model.parameters.begin(), model.parameters.end(), is_fitted);
  if (!model.observations.empty() && !fits)
    throw InputError(
        "the method `auto` uses [[data]] only to find the constants under [fit]; name them there, or choose "
        "the method `pinn` or `rbf`");
  if (model.curved_flux_jump && (model.eigen || !model.observations.empty()))
    throw InputError(quoted(*model.curved_flux_jump) +
                     " has a material that jumps on a curved or slanted surface, which [eigen] and [[data]] "
                     "do not support; smooth the jump with tanh");
  if (!model.observations.empty()) return fit_to_data(context, model, parameters, summary.fitted);

  Pass pass = model.eigen ? solve_eigenproblem(context, model, parameters)
              : model.curved_flux_jump
                  ? solve_with_curved_jump(context, model, parameters)
                  : solve_forward(context, Operators(model), parameters, context.options.tolerance);
  for (const Mode& mode : pass.modes)
    if (model.eigen) summary.eigenvalues.push_back(mode.parameters[model.eigen->parameter]);
  // A constant that conditions fix has no statistical error, only that of the solve.
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    if (!is_fitted(model.parameters[p])) continue;
    const double value = pass.modes[0].parameters[p];
    summary.fitted.push_back({model.parameters[p].name, value,
                              pass.errors.empty() ? INFINITY : std::abs(value - pass.richer.parameters[p])});
  }
  return pass;
}

}  // namespace

Outcome solve_auto(const Model& model, const Options& options, Device& device, Monitor& monitor) {
  Context context(model, options, device, monitor);
  Summary summary;
  Pass pass;
  try {
    pass = dispatch(context, model, summary);
  } catch (const Interrupted&) {  // Time never interrupts a solve that has no solution yet.
    throw ResourceError(
        fmt::format("the memory budget of {:.3g} GB is too small for even the coarsest patches",
                    context.memory_budget / 1e9));
  }
  summary.status = pass.failure ? pass.failure->status : Status::converged;
  if (pass.failure) summary.message = pass.failure->message;
  summary.error_estimate = pass.estimate();
  summary.residual = pass.residual;
  summary.patches = static_cast<int>(pass.modes[0].field.patches().size());
  summary.cut_short = pass.failure && monitor.should_stop();
  return {std::move(pass.modes), std::move(summary)};
}

}  // namespace jetspan::detail

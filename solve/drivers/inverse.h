#pragma once

#include <functional>

#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail {

/// Solves to `tolerance` with every parameter of the model given. The result must have `errors`, the
/// `reference` solution, and its `tangents` and `sensitivities` with respect to `tangent_parameters`. For a
/// model with fitted fields it may have a `response` instead, which must not outlive this.
using ForwardSolve = std::function<Result(const std::vector<double>& parameters, double tolerance,
                                          const std::vector<int>& tangent_parameters)>;

/// The field at the observations, less the readings if `subtract`, over the sigmas.
std::vector<double> at_observations(const Model& model, const Field& field, bool subtract);

/// A step can lead to values at which the problem is ill-posed, so a solve that takes far more than the
/// `usual` work is given up, as is one whose equations are not finite.
void within_usual_work(Budget& budget, double usual, const std::function<void()>& solve);

/// The last sentence of a message about a fit that has stopped early.
std::string_view why_unsettled(const Budget& budget);

/// Finds the fitted constants by least squares on the observations, with the equations held exactly: each
/// Gauss-Newton step is a whole forward solve.
Result fit_to_data(Budget& budget, const Model& model, const ForwardSolve& forward,
                   std::vector<double> parameters, std::vector<FittedConstant>& fitted);

}  // namespace jetspan::detail

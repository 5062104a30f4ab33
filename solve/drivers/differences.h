#pragma once

#include "solve/drivers/inverse.h"

namespace jetspan::detail {

/// Solves to a tolerance, with those values of the constants written into the problem.
using PlainSolve = std::function<Result(const std::vector<double>& parameters, double tolerance)>;

/// For a model with `trials`. The tangents are central differences. The model must outlive the result.
ForwardSolve forward_solves_by_differences(const Model& model, PlainSolve solve);

}  // namespace jetspan::detail

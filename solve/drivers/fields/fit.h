#pragma once

#include "solve/drivers/inverse.h"

namespace jetspan::detail {

/// As `fit_to_data`, for a model with fitted fields of one size. It finds the likeliest coefficients and
/// constants under a smoothing that it chooses. The result's mode has their `spread`.
Result fit_fields(Budget& budget, const Model& model, const ForwardSolve& forward,
                  std::vector<double> parameters, std::vector<FittedConstant>& fitted);

}  // namespace jetspan::detail

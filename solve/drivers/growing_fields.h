#pragma once

#include "solve/drivers/choice.h"

namespace jetspan::detail {

/// Runs `fit` on ever larger fields, each from the result of the last. It ends with the largest, since only
/// that shows what the readings leave open. The result has the parameters of `model`.
Attempt fit_growing_fields(Budget& budget, const Model& model,
                           const std::function<Attempt(const Model&)>& fit);

/// The model without its readings, and with the constants and coefficients that a fit has found.
Model as_fitted(Model model, const Mode& fit);

}  // namespace jetspan::detail

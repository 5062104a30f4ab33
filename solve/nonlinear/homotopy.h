#pragma once

#include "core/model.h"

namespace jetspan::detail {

/// A model with one more parameter, s, last in its list. Its residuals are those of `model` linearised about
/// the constants `levels` at s = 0, and the true ones at s = 1. For a flow, s acts as the Reynolds number
/// does.
Model homotopy(const Model& model, const std::vector<double>& levels);

/// Raises that strength from 0 to 1, in steps that double after a success and shrink after a failure. `solve`
/// gets a strength, and must leave things as they were if it fails. Returns the last strength that was
/// solved.
double continue_to_full(const std::function<bool(double strength)>& solve);

}  // namespace jetspan::detail

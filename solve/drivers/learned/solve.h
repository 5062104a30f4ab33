#pragma once

#include <optional>

#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail::learned {

/// Solves a problem on one learned layer. Nothing if the problem does not suit it, or its residuals are not
/// finite from the start. With few coordinates it is only a short trial, and gives nothing unless it
/// converges. Throws Interrupted if there is nothing to show.
std::optional<Result> solve(Budget& budget, const Model& model);

/// Whether a sine layer is worth trying after this failure.
bool may_give_way(const Model& model, const Result& result);

}  // namespace jetspan::detail::learned

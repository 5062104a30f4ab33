#pragma once

#include "core/problem/evolution.h"
#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail::weak {

/// Solves a linear evolution with steady terms on one mesh, with a few factorisations and no steps of the
/// whole system. Nothing if the problem is better stepped.
std::optional<Result> solve_by_short_cut(Budget& budget, const Model& model, const Evolution& evolution,
                                         const std::vector<double>& parameters);

}  // namespace jetspan::detail::weak

#pragma once

#include "core/problem/evolution.h"
#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail::weak {

/// Steps through the evolution of a model, with every parameter given, and with derivatives by the parameters
/// `tangents`. Throws Unsuitable if not even the first step is for weak patches.
Result solve_transient(Budget& budget, const Model& model, const Evolution& evolution,
                       const std::vector<double>& parameters, const std::vector<int>& tangents = {});

}  // namespace jetspan::detail::weak

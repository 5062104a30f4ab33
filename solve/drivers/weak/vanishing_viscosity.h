#pragma once

#include "core/problem/evolution.h"
#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail::weak {

/// Whether a diffusivity is zero on a stretch of a line at the start. Plain steps crawl behind such a front.
bool starts_dry(const Model& model, const Evolution& evolution, const std::vector<double>& parameters);

enum class IfSmooth { go_on, give_way };

/// Solves a conservation law, or diffusion that vanishes at a front, as the limit of problems with less and
/// less viscosity. That limit is the entropy solution (Kruzhkov, 1970). Returns nothing if it gives way, or
/// if there is no viscosity to add. Throws Unsuitable.
std::optional<Result> solve_by_vanishing_viscosity(Budget& budget, const Model& model,
                                                   const std::vector<double>& parameters, IfSmooth if_smooth);

}  // namespace jetspan::detail::weak

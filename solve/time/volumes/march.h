#pragma once

#include "solve/forms/volumes/law_tapes.h"
#include "solve/solution/budget.h"

namespace jetspan::detail::volumes {

struct Marched {
  Field field;
  bool is_smooth = false;  ///< No cell needed the full depth.
};

/// Explicit steps over the whole span, on cells that follow the jumps down to that depth. Nothing if a state
/// arises at which the law is not finite or not hyperbolic. Throws Interrupted.
std::optional<Marched> march(Budget& budget, const Model& model, const Evolution& evolution,
                             const LawTapes& law, const std::vector<double>& parameters, int depth);

}  // namespace jetspan::detail::volumes

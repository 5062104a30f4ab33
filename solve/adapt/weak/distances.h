#pragma once

#include "solve/adapt/estimate.h"
#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

/// Of one unknown on one patch: the moments of its reference solution, and the integral of its squared error.
struct Distance {
  Moments moments;
  double squares = 0;
};
using Distances = std::vector<Distance>;  ///< By the model's unknown.

/// Has each patch measured by its owner, and adds them all to an estimate. `scales` are as for that.
std::vector<ErrorEstimate::Part> add_patches(const System& system, std::span<const double> scales,
                                             ErrorEstimate& estimate,
                                             const std::function<void(int patch, Distances&)>& measure);

}  // namespace jetspan::detail::weak

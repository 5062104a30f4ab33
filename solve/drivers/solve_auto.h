#pragma once

#include "core/model.h"
#include "core/monitor.h"
#include "device/device.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

/// Weak patches run on the host only, so a GPU, and a comparison with one, takes least squares.
enum class Couplings { both, least_squares };

/// Solves to `options.tolerance` on adaptive patches, and gives an error estimate and a verdict. `start`
/// solves a problem nearby.
Outcome solve_auto(const Model& model, const Options& options, Device& device, Monitor& monitor,
                   Couplings allowed = Couplings::both, const Mode* start = nullptr);

}  // namespace jetspan::detail

#pragma once

#include "core/model.h"
#include "core/monitor.h"
#include "device/device.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

/// What may be used: all; all but the equation's own layer; or the sine layer alone, which is all that a GPU
/// runs.
enum class Couplings { all, patches, least_squares };

/// Solves to `options.tolerance` on adaptive patches, and gives an error estimate and a verdict. `start`
/// solves a problem nearby. If it is a fit of this problem's fields, they are kept as it has them.
Outcome solve_auto(const Model& model, const Options& options, Device& device, Monitor& monitor,
                   Couplings allowed = Couplings::all, const Mode* start = nullptr);

}  // namespace jetspan::detail

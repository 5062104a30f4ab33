#pragma once

#include "core/geometry/arc.h"
#include "device/device.h"
#include "solve/basis/wave_catalog.h"
#include "solve/solution/budget.h"

namespace jetspan::detail::least_squares {

/// What all the steps of one least-squares solve share.
struct Context {
  Context(const Model& model, Budget& shared, Device& device);

  Budget& budget;
  std::unique_ptr<PatchSolver> solver;
  WaveCatalog waves;
  std::string surplus;  ///< As from `surplus_conditions`.
  /// The corners of a plane shape at which the equations have singular solutions that least squares hardly
  /// tells from the right one: obtuse corners of a plate, and re-entrant ones of a steady system of first
  /// order.
  std::vector<Vector2> ambiguous_corners;

  Degrees base_degrees;        ///< Of a new patch.
  Index most_functions;        ///< Beyond this size a patch is split, not enlarged,
  Index most_functions_alone;  ///< unless it is the only one.

  double held_bytes = 0;  ///< By the slabs that are finished.
};

}  // namespace jetspan::detail::least_squares

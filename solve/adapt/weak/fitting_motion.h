#pragma once

#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

/// A step on a line, as it would be with some motion of the faces.
struct TrialStep {
  const System& system;
  const Motion& motion;
  double end = 0;
  const Vector& start;
  const Matrix& polynomial;  ///< A row for each Legendre polynomial of the time.
  const Vector& scales;
};

/// The motion in which the solution would change least on its patches. The `pinned` faces stay.
Motion fitting_motion(const TrialStep& step, const std::set<double>& pinned);

}  // namespace jetspan::detail::weak

#pragma once

#include <vector>

#include "jetspan/summary.h"
#include "solve/solution/field.h"

namespace jetspan::detail {

/// The unknowns, and the values of the model's parameters that go with them.
struct Mode {
  Field field;
  std::vector<double> parameters;
  std::vector<double> readings;  ///< Of the flux form's meters, if weak patches have just found the mode.
  /// After a fit of fields, S such that S'S is the covariance of the first parameters.
  Matrix spread;
  Matrix informative;  ///< And the combinations of the readings that told it anything, a row each.
};

/// What a method returns. The caller adds the time, the profile, the model's notes and the true error.
struct Outcome {
  std::vector<Mode> modes;  ///< One, or one for each eigenvalue.
  Summary summary;
  std::optional<Mode>
      other;  ///< The solution on other patches that the error was estimated with, if there is one.
  /// Whether that has lower orders round the same centres. What both miss then shows only in the estimate.
  bool is_other_nested = false;
  bool needs_complex = false;  ///< A real problem failed because a wanted eigenvalue is complex.
};

}  // namespace jetspan::detail

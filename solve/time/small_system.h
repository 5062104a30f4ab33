#pragma once

#include <array>
#include <functional>

#include "solve/basis/time_functions.h"

namespace jetspan::detail {

/// The linear equations  B a' + K a = F g(t),  or the same with a''. B is symmetric, and may be singular.
struct SmallSystem {
  int order = 1;
  Matrix stiffness, capacity;  ///< K and B.
  Matrix root;                 ///< B = root' root. Norms are those of B.
  Matrix loads;                ///< The transpose of F.
  Matrix starts;               ///< The value, and then the rate, a row each.
  bool is_symmetric = false;
};

/// The signals g.
struct Forcing {
  /// The ends, and times between them such that one step sees every feature from each to the next.
  std::vector<double> knots;
  std::vector<double> longest_steps;  ///< For each interval.
  std::function<void(double time, double* values)> signals;
};

struct StepAccuracy {
  double share = 0;
  double scale = 0;          ///< That the share is of. If it is zero, the largest norm so far stands in.
  bool errors_last = false;  ///< As those of undamped waves do.
};

/// The solution's components, and then the signals, by Radau steps. `poll` is called for each, and may throw.
TimeFunctions integrate(const SmallSystem& system, const Forcing& forcing, const StepAccuracy& accuracy,
                        const std::function<void()>& poll);

}  // namespace jetspan::detail

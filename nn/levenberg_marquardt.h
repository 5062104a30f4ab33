#pragma once

#include <span>
#include <vector>

#include "nn/objective.h"

namespace jetspan::detail {

/// Levenberg-Marquardt with geodesic acceleration (Transtrum and Sethna, 2012). The second-order correction
/// costs two evaluations and a solve with the same factors, and lets a step follow a curved valley.
class LevenbergMarquardt {
 public:
  /// The problem must outlive the optimiser. Its residuals may change between steps.
  explicit LevenbergMarquardt(LeastSquares& problem, double relative_damping = 1e-6)
      : problem_(problem), relative_damping_(relative_damping) {}

  /// Moves x to a lower sum of squares. False if no damping finds one.
  bool step(std::span<double> x);
  /// The sum of squares after the last step.
  double loss() const { return loss_; }
  int factorizations() const { return factorizations_; }

 private:
  /// The sum of squares at x + along v + across a. The point is left in `trial_`.
  double try_point(std::span<const double> x, double along, double across, std::vector<double>& residuals);
  bool try_step(std::span<const double> x);

  LeastSquares& problem_;
  double relative_damping_;  ///< As a share of the trace of J'J.
  double loss_ = 0;
  int factorizations_ = 0;
  std::vector<double> residuals_, ahead_, behind_, velocity_, acceleration_, trial_;
};

}  // namespace jetspan::detail

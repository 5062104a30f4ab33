#pragma once

#include <span>
#include <vector>

#include "nn/objective.h"

namespace jetspan::detail {

/// Levenberg-Marquardt whose steps follow a curved valley. The damped step v promises the residuals r + J v,
/// and three things bring the true ones near that, all with the same factors:
///
///  - geodesic acceleration (Transtrum and Sethna, 2012), which is exact to second order;
///  - chord steps on the difference that is left, with Anderson's mixing;
///  - the problem's own projection of its linear variables.
///
/// The damping can then be far smaller, and it is the damping that sets the pace.
class LevenbergMarquardt {
 public:
  struct Settings {
    double damping = 1e-6;  ///< At the start, as a share of the trace of J'J.
    /// The most chord steps. Each costs an evaluation and a solve, about a thirtieth of a network's
    /// factorisation.
    int corrections = 20;
  };

  /// The problem must outlive the optimiser. Its residuals may change between steps.
  LevenbergMarquardt(LeastSquares& problem, Settings settings)
      : problem_(problem), corrections_(settings.corrections), relative_damping_(settings.damping) {}
  explicit LevenbergMarquardt(LeastSquares& problem) : LevenbergMarquardt(problem, Settings()) {}

  /// Moves x to a lower sum of squares. False if no damping finds one.
  bool step(std::span<double> x);
  /// The sum of squares after the last step.
  double loss() const { return loss_; }
  /// As a share of the trace of J'J.
  double damping() const { return relative_damping_; }
  int factorizations() const { return factorizations_; }

 private:
  /// A point with its residuals.
  struct Trial {
    std::vector<double> x, residuals;
    double loss = 0;
  };

  Trial evaluate(std::vector<double> x);
  Trial try_step(const Trial& start);
  void correct(std::span<const double> promised, Trial& best);

  LeastSquares& problem_;
  int corrections_;
  double relative_damping_;
  bool is_sharp_ = false;
  double loss_ = 0;
  int factorizations_ = 0;
};

}  // namespace jetspan::detail

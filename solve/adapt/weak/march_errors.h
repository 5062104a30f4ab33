#pragma once

#include "solve/adapt/estimate.h"
#include "solve/adapt/weak/step_indicators.h"
#include "solve/solution/moments.h"

namespace jetspan::detail::weak {

/// What the indicators of a march's steps say of its errors so far.
class MarchErrors {
 public:
  /// Adds a step that has this share of the span, and ends at `time`. The reference has `more_degrees` in
  /// space.
  void add(const System& system, const Indicators& in_space, const TimeIndicator& in_time, double share,
           double time, int more_degrees);

  /// The reference solution's error over its distance from the answer, by the share of the answer's that it
  /// keeps. Errors that have grown were too small for the indicators to describe.
  double safety(bool have_grown) const;

  /// The largest relative error that the steps' own would add up to in squares, if none of them died away.
  double summed(const WeakForm& form, const ErrorEstimate& estimate) const;

  double defect = 0, largest_indicator = 0;
  std::vector<double> worst_place;
  double worst_time = 0;

 private:
  Moments left_;  ///< That share, weighted by the errors' squares.
  double worst_square_ = 0;
  Vector sums_;  ///< By the form's unknown, in its units.
};

}  // namespace jetspan::detail::weak

#pragma once

#include "solve/forms/policy.h"
#include "solve/solution/result.h"

namespace jetspan::detail {

/// A way of solving a problem to a given indicator.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Refines until every weighted indicator is below `target`, or the budget's work passes `work_limit`.
  /// At the limit it may return a result without modes.
  virtual Result run(double target, double work_limit) = 0;

  /// What there is to show of a run that was interrupted. It has no modes if there is nothing.
  virtual Result salvage() = 0;

  /// Whether a run builds on the one before, so that its cost is that of both.
  virtual bool resumes() const = 0;

  /// The first target, as a share of the tolerance.
  virtual double first_aim() const { return 0.5; }
  /// The most that it may be.
  virtual double loosest_target() const { return policy.controller.loosest_target; }
};

}  // namespace jetspan::detail

#pragma once

#include <string>

#include <algorithm>

#include "solve/auto/assessment.h"
#include "solve/outcome.h"

namespace jetspan::detail::automatic {

/// Why a problem cannot be solved, however it is refined.
struct Failure {
  Status status = Status::not_converged;
  std::string message;
};

/// A solution of the whole problem at one level of refinement, with its estimated error.
struct Pass {
  std::vector<Mode> modes;
  std::vector<double> errors;  ///< For each unknown, relative to its variation. Empty without an estimate.
  double misfit = INFINITY;    ///< The largest weighted misfit of any patch,
  std::vector<double> worst_point;  ///< and where that is.
  double residual = INFINITY;
  double imbalance = 0;              ///< The largest ratio of a condition's `Balance`,
  const Condition* unmet = nullptr;  ///< and that condition, unless it is an equation.

  std::optional<Failure> failure;
  bool at_limit = false;   ///< Refinement ended at the limit on work, not at the target.
  bool exhausted = false;  ///< Refinement cannot lower the misfit: doubles have no more digits.
  bool too_dear = false;   ///< The target was given up, since it would take far too long.

  Mode richer;                  ///< The solution that the errors were estimated with.
  std::vector<Field> tangents;  ///< Its derivatives with respect to the fitted constants, if asked for.
  Matrix sensitivities;         ///< Constants x unknowns: the tangents' norms, relative to the variations.

  double estimate() const {
    return errors.empty() ? INFINITY : *std::max_element(errors.begin(), errors.end());
  }
};

/// A way of solving a problem to a given misfit.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Refines until every weighted misfit is below `target`, or the context's work passes `work_limit`.
  /// At the limit it may return a pass without modes.
  virtual Pass run(double target, double work_limit) = 0;

  /// What there is to show of a run that was interrupted. It has no modes if there is nothing.
  virtual Pass salvage() = 0;

  /// Whether a run builds on the one before, so that its cost is that of both.
  virtual bool resumes() const = 0;

  /// The first target, as a share of the tolerance.
  virtual double first_aim() const { return 0.5; }
};

}  // namespace jetspan::detail::automatic

#pragma once

#include "solve/drivers/fields/bindings.h"
#include "solve/drivers/fields/smoothing.h"
#include "solve/solution/result.h"

namespace jetspan::detail {

/// What the readings have told of the fields, where a fit has ended.
struct FitReview {
  FitRows rows;
  const Smoothing& smoothing;
  const Bindings& bindings;
  const Points& probes;
  std::span<const double> parameters, misfits;
  double variation = 0, least_noise = 0;  ///< Of the readings, over their sigmas.

  /// Whether the readings ask for more polynomials.
  bool needs_more() const;
  /// `spread` is as for a `Mode`.
  std::vector<std::string> notes(const Matrix& spread) const;
  /// Of the fit itself, given the tolerance of its bindings.
  std::optional<Failure> verdict(const Matrix& spread, double tolerance) const;
};

}  // namespace jetspan::detail

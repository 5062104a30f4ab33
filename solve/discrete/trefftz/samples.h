#pragma once

#include "solve/mesh/trefftz/skeleton.h"

namespace jetspan::detail::trefftz {

/// Points spread evenly over each part, at which solutions and gains are measured.
struct Samples {
  std::vector<Points> points;  ///< By part.
  std::vector<double> shares;  ///< Of the volume, for one point after another.
  double volume = 0;

  double root_mean_square(const double* values) const;
};

/// Throws Declined.
Samples samples_of(const Skeleton& skeleton);
/// So many, spread evenly over a bounded part. Throws Declined.
Points points_in(const Skeleton& skeleton, int part, int count);

}  // namespace jetspan::detail::trefftz

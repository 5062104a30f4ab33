#pragma once

#include "solve/basis/trefftz/multipole_sum.h"
#include "solve/discrete/trefftz/collocation.h"

namespace jetspan::detail::trefftz {

/// A condition on the mean of an unknown, or on its value at a point, where nothing else reads that value.
/// The fit leaves the level free, and it is set afterwards.
struct Gauge {
  int unknown = 0;
  double value = 0;
  std::optional<Vector3> point;
  int parameter = -1;  ///< That is the mean.
};

/// Throws Declined if such a condition is anything else.
std::vector<Gauge> gauges_of(const Model& model);

/// What a solution has where the gauge has its value. `boundary` is a rule on all boundaries and interfaces.
double level_of(const MultipoleSum& solution, const Gauge& gauge, std::span<const Batch> boundary);

std::shared_ptr<const MultipoleSum> levelled(const MultipoleSum& solution, std::span<const Gauge> gauges,
                                             std::span<const Batch> boundary);

}  // namespace jetspan::detail::trefftz

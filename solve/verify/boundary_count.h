#pragma once

#include "solve/solution/result.h"

namespace jetspan::detail {

/// Each free solution that dies away from a boundary needs a condition there (Lopatinskii, Kreiss). This
/// fails if some part of the boundary has fewer, and no part has more. The operator is linearised at `mode`,
/// which may be null for a linear problem.
std::optional<Failure> test_boundary_count(const Model& model, const Mode* mode);
/// The points at which that looks.
Points points_to_count_at(const Model& model);
/// The same, at these points of the boundary.
std::optional<Failure> test_boundary_count(const Model& model, const Mode* mode, const Points& points);

/// 1 unless some condition is at the last time and none at the first.
int time_direction(const Model& model, int axis);

/// The ranges along which no equation differentiates.
std::vector<int> parameter_axes(const Model& model);

/// A linear equation of undamped waves with a condition at each end of two ranges resonates with ever finer
/// waves, whatever the lengths are.
std::optional<Failure> test_wave_ends(const Model& model);

/// The verdict for a boundary that lacks a condition at a point. It names the part there.
std::optional<Failure> lack_of_condition(const Model& model, std::span<const double> point);

}  // namespace jetspan::detail

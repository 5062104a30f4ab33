#pragma once

#include <array>
#include <optional>

#include "core/points.h"

namespace jetspan::detail {

/// If a rule is the product of one across an axis and one along it, as on an extruded part, those two. They
/// pass through its first point, and their weights are right up to a factor.
std::optional<std::array<Points, 2>> factors_of(const Points& rule, int axis);

}  // namespace jetspan::detail

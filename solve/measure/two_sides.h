#pragma once

#include "core/model.h"
#include "solve/solution/field.h"

namespace jetspan::detail {

/// Whether any slot is one beyond a surface: unknown k + `Joint::beyond` * `unknown_count()`.
bool reads_beyond(const Model& model, std::span<const Slot> slots);

/// Slots x points, for points on a surface. Those slots are read just ahead of each point's normal, and the
/// others just behind it.
Matrix on_two_sides(const Model& model, const Field& field, const Points& points,
                    std::span<const Slot> slots);

}  // namespace jetspan::detail

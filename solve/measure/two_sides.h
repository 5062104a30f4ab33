#pragma once

#include "core/model.h"
#include "solve/solution/field.h"

namespace jetspan::detail {

/// Whether any slot is one beyond a surface: unknown k + `Joint::beyond` * `unknown_count()`.
bool reads_beyond(const Model& model, std::span<const Slot> slots);

/// Slots x points, on a surface that lies `ahead` times `surface_inset` along each point's normal. Those
/// slots are the limits from ahead, and the others from behind.
Matrix on_two_sides(const Model& model, const Field& field, const Points& points, int ahead,
                    std::span<const Slot> slots);

}  // namespace jetspan::detail

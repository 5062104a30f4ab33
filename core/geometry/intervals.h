#pragma once

// Sets on a line, as disjoint intervals in ascending order, and the like operations on boxes.

#include <limits>
#include <optional>
#include <vector>

#include "core/points.h"

namespace jetspan::detail {

using Intervals = std::vector<Interval>;

/// Coordinates that differ by less than this share of their size are the same place.
constexpr double geometric_rounding = 32 * std::numeric_limits<double>::epsilon();

Intervals unite(const Intervals& a, const Intervals& b);
Intervals intersect(const Intervals& a, const Intervals& b);
Intervals complement(const Intervals& a);
/// Closes the gaps, then drops the intervals, that are no longer than `tolerance`.
Intervals tidy(const Intervals& a, double tolerance);

/// What the boxes share; nothing if they do not even touch.
std::optional<Box> intersect(const Box& a, const Box& b);
/// Grows `hull` to hold `box`.
void enclose(std::optional<Box>& hull, const Box& box);
/// The axes from `begin` up to `end`.
Box sub_box(const Box& box, int begin, int end);
/// The axes along which the box is not flat.
std::vector<int> free_axes(const Box& box);
/// The product of the widths along the free axes.
double box_measure(const Box& box);
/// The largest absolute coordinate along an axis.
double magnitude(const Box& box, int axis);

}  // namespace jetspan::detail

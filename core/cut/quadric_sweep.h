#pragma once

// Lines within slices, as in sweep.h, for a solid brick, or a face of one, that only quadrics cut. Their
// events are zeros of three quadrics, so they need no search, and the brick no division at knots. Only events
// on the edge of a wanted region count. The places where a crossing turns back are known too, within the
// brick or beyond it, and a sine between them takes out its square root. It takes out the pole of 1 / n_axis
// as well, so the lines of one axis carry all of a surface.

#include "core/cut/sweep.h"

namespace jetspan::detail {

/// Tells the regions of a cell apart. It is negative where no rule is wanted.
using Labels = std::function<int(const Vector3&)>;

/// Whether `sweep_quadrics` serves. Knots in the cell do no harm.
bool suits_quadric_sweep(const CutCell& cell, const RuleOrder& order);

/// An axis for the lines that is good for as many of the quadrics as may be.
int common_axis(const CutCell& cell);
/// The axis whose lines are to carry a quadric: `preferred`, unless they are nearly parallel to it.
int carrying_axis(const Brick& brick, const Surface& surface, int preferred);

/// Visits the lines along `axis`, with only those crossings at which the label changes. With the weights
/// 1 / |n_axis|, the crossings of the `carried` surfaces are a rule on them.
void sweep_quadrics(const CutCell& cell, int axis, CutCell::Mask carried, const RuleOrder& order,
                    const Labels& labels, const std::function<void(const Line&)>& visit);

/// A rule on those regions of a cell whose points are `wanted`: by `sweep_quadrics` if that serves, and
/// otherwise by `sweep`.
Points cell_rule(const CutCell& cell, int dimension, const RuleOrder& order, const Labels& labels,
                 const std::function<bool(const Vector3&)>& wanted);

}  // namespace jetspan::detail

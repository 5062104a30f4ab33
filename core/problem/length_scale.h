#pragma once

#include "core/graph.h"

namespace jetspan::detail {

/// Where formulas are read, and the width of each range. An infinite or unknown width is NaN.
struct Sample {
  std::vector<double> point, widths, parameters;
};

/// The distance from the sample's point, along an axis and in a direction of 1 or -1, over which a solution
/// is likely to change. It is the larger of two: that at which the derivatives along the axis stop
/// outweighing the other terms of an equation, and that within which the sources and `data` lie. It has the
/// problem's units.
double length_scale(Graph& graph, std::span<const NodeId> equations, std::span<const NodeId> data,
                    Sample sample, int axis, double direction);

}  // namespace jetspan::detail

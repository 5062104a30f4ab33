#pragma once

#include "core/graph.h"
#include "core/points.h"

namespace jetspan::detail {

/// Solvers know only fixed, finite ranges. Any other is the image of such a *reference* coordinate q.
struct AxisMap {
  enum class Kind {
    plain,   ///< x = q
    square,  ///< x = origin + length q^2 on [0, 1]: the time of a front that starts as sqrt(t).
    above,   ///< x = origin + length q / (1 - q) on [0, 1]
    below,   ///< x = origin + length q / (1 + q) on [-1, 0]
    whole,   ///< x = origin + length q / (1 - q^2) on [-1, 1]
  };
  Kind kind = Kind::plain;
  double origin = 0, length = 1;
  /// Then x = shift + scale * (that), where only a `Scope` knows the two. A plain range is then [0, 1].
  bool moves = false;

  bool is_infinite() const { return kind == Kind::above || kind == Kind::below || kind == Kind::whole; }
  bool is_identity() const { return kind == Kind::plain && !moves; }
  /// Of q, unless the map is the identity.
  Interval range() const;

  double position(double q) const;
  /// Outside the range if x is.
  double reference(double x) const;
  /// In formulas the far end is at 1e15 lengths, where their limits show and nothing is infinite.
  NodeId position(Graph& graph, int axis) const;
  /// dq/dx
  NodeId slope(Graph& graph, int axis) const;
  /// The denominator of an infinite range, which falls as length / |x|.
  NodeId gap(Graph& graph, int axis) const;
};

}  // namespace jetspan::detail

#pragma once

#include <vector>

#include "core/geometry/intervals.h"

namespace jetspan::detail::weak {

/// The way of one point of a line through a step, by the time since the step's start.
struct Path {
  double start = 0, speed = 0, acceleration = 0;

  double shift_at(double elapsed) const { return elapsed * (speed + elapsed * acceleration / 2); }
  double place_at(double elapsed) const { return start + shift_at(elapsed); }
  double speed_at(double elapsed) const { return speed + elapsed * acceleration; }
};

/// How the faces of a mesh on a line move through a step. Between two paths, points keep their share of the
/// way.
struct Motion {
  double origin = 0;        ///< The time at which the step starts.
  std::vector<Path> paths;  ///< Ascending. Without any, nothing moves.

  Path from(double start) const;
  /// The factor by which a range has grown at a time.
  double stretch(Interval range, double time) const;
};

}  // namespace jetspan::detail::weak

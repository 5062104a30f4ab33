#pragma once

#include "core/geometry/primitive.h"

namespace jetspan::detail {

inline double value_of(const Quadric& q, const Vector3& point) {
  const Vector3 y = point - q.origin;
  return dot(y, times(q.matrix, y)) + dot(q.slope, y) + q.level;
}
inline Vector3 gradient_of(const Quadric& q, const Vector3& point) {
  return q.slope + 2 * times(q.matrix, point - q.origin);
}
inline bool is_linear(const Quadric& q) { return q.matrix == std::array<Vector3, 3>{}; }

inline Quadric quadric_of(const Plane& plane) {
  return {.origin = moved({}, plane.axis, plane.position), .slope = moved({}, plane.axis, 1)};
}
inline Quadric derivative_of(const Quadric& q, int axis) {
  return {.origin = q.origin, .slope = 2 * q.matrix[axis], .level = q.slope[axis]};
}
/// The component along an axis of grad f x grad g. It vanishes where the curve in which they meet turns back.
Quadric turning_of(const Quadric& f, const Quadric& g, int axis);

struct CommonZero {
  Vector3 point{};
  double error = 0;  ///< Beyond rounding. Only a multiple zero has any.
};

/// Appends the points at which three quadrics vanish: all that are isolated and lie in a brick, and perhaps
/// some beyond it. A curve of zeros gives a point only if it lies across `axis`.
void add_common_zeros(std::array<const Quadric*, 3> quadrics, const Brick& brick, int axis,
                      std::vector<CommonZero>& zeros);

}  // namespace jetspan::detail

#pragma once

#include "core/geometry/arc.h"

namespace jetspan::detail {

struct Circle {
  Vector2 center{};
  double radius = 0;
};

/// The circle that an arc is of, to rounding, if its parameter is the angle. Such a path has its centre a
/// quarter turn from its velocity.
inline std::optional<Circle> circle_of(const Arc& arc) {
  constexpr int samples = 16;
  const double rounding = std::max(arc.bounds().rounding(0), arc.bounds().rounding(1));
  std::optional<Circle> circle;
  for (int k = 0; k < samples && !arc.straight(); ++k) {
    const double s = std::lerp(arc.from().s, arc.to().s, (k + 0.5) / samples);
    const Vector2 point = arc.point(s), velocity = arc.velocity(s);
    const Circle here{{point[0] - velocity[1], point[1] + velocity[0]}, distance(velocity, {})};
    if (!circle) circle = here;
    if (std::hypot(distance(here.center, circle->center), here.radius - circle->radius) > rounding / 8)
      return std::nullopt;
  }
  return circle;
}

}  // namespace jetspan::detail

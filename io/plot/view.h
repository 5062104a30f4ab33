#pragma once

// How a solid is seen and lit.

#include <algorithm>

#include "core/geometry/vectors.h"

namespace jetspan::detail {

/// Samples for each pixel of the figure, along each axis.
constexpr double view_sharpness = 2;

/// Where each axis of a section points: to the right, upwards, and towards the viewer. A solid is seen from
/// above, with its third axis upright.
inline std::array<Vector3, 3> view_directions(std::size_t dimension) {
  if (dimension == 2) return {{{1, 0, 0}, {0, 1, 0}}};
  const double turn = 0.6, tilt = 0.5;
  return {{{std::cos(turn), -std::sin(turn) * std::sin(tilt), std::sin(turn) * std::cos(tilt)},
           {std::sin(turn), std::cos(turn) * std::sin(tilt), -std::cos(turn) * std::cos(tilt)},
           {0, std::cos(tilt), std::sin(tilt)}}};
}

/// Of a face whose unit normal points so far to the right, downwards, and towards the viewer.
inline double brightness(const Vector3& normal) {
  constexpr Vector3 lamp{-0.38, -0.66, 0.65};
  return 0.6 + 0.4 * std::clamp(dot(normal, lamp), 0.0, 1.0);
}

}  // namespace jetspan::detail

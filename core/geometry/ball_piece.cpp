#include "core/geometry/ball_piece.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>

namespace jetspan::detail {

// On a sphere, polynomials span about twice as many functions as on a plane of the same dimension.
std::vector<int> BallPiece::resolution(std::span<const int> counts) const {
  std::vector<int> own(counts.begin(), counts.begin() + ball_.bounds.dimension());
  if (!is_surface_) return own;
  std::ranges::sort(own, std::greater());
  own.pop_back();
  own[0] *= 2;
  return own;
}

// A normal vector has a uniform direction. The shadow of a sphere with two coordinates more fills the ball
// evenly, and that of a sphere with one more has Chebyshev's density.
void BallPiece::draw(const Draw& draw, Points& points) {
  const Box& bounds = ball_.bounds;
  Random random(std::bit_cast<std::uint64_t>(draw.unit[0]), std::bit_cast<std::uint64_t>(draw.unit[1]));
  std::vector<double> direction(bounds.dimension() + (is_surface_ ? 0 : draw.crowded ? 1 : 2));
  double squares = 0;
  for (double& part : direction) {
    const double length = std::sqrt(-2 * std::log(1 - random.uniform()));
    part = length * std::cos(2 * std::numbers::pi * random.uniform());
    squares += part * part;
  }
  for (double& part : direction) part /= std::sqrt(squares);
  for (int axis = 0; axis < bounds.dimension(); ++axis) {
    points.coordinates.push_back(bounds.center(axis) + direction[axis] * bounds.width(axis) / 2);
    if (is_surface_) points.normals.push_back(direction[axis]);
  }
  points.weights.push_back(draw.crowded && !is_surface_ ? std::abs(direction.back()) : 1);
}

// The axes of a ball share one scale.
double BallPiece::measure(std::span<const double> scale) const {
  const int size = ball_.bounds.dimension();
  double share = ball_.volume;
  for (int axis = 0; axis < size; ++axis) share /= scale[axis];
  return is_surface_ ? share * size * 2 * scale[0] / ball_.bounds.width(0) : share;
}

}  // namespace jetspan::detail

#include "core/geometry/vectors.h"

#include <algorithm>
#include <numbers>

namespace jetspan::detail {
namespace {

std::array<Vector3, 3> transpose(const std::array<Vector3, 3>& m) {
  return {{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
}

}  // namespace

Affine Affine::rotation(int axis, double degrees) {
  const double angle = std::remainder(degrees, 360) * std::numbers::pi / 180;
  Vector2 turn{std::cos(angle), std::sin(angle)};
  if (std::abs(turn[0] * turn[1]) < 1e-14) turn = {std::round(turn[0]), std::round(turn[1])};
  const int a = (axis + 1) % 3, b = (axis + 2) % 3;
  Affine map;
  map.matrix[a][a] = map.matrix[b][b] = turn[0];
  map.matrix[a][b] = -turn[1];
  map.matrix[b][a] = turn[1];
  return map;
}

Affine Affine::after(const Affine& inner) const {
  const std::array<Vector3, 3> columns = transpose(inner.matrix);
  return {{times(columns, matrix[0]), times(columns, matrix[1]), times(columns, matrix[2])},
          (*this)(inner.shift)};
}

Affine Affine::inverse() const { return {transpose(matrix), -1 * times(transpose(matrix), shift)}; }

bool Affine::keeps_axes() const {
  return std::ranges::all_of(matrix, [](const Vector3& row) { return std::ranges::count(row, 0.0) == 2; });
}

}  // namespace jetspan::detail

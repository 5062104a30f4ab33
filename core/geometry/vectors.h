#pragma once

// Vectors of the plane and of space, and the maps that move them.

#include <array>
#include <cmath>

namespace jetspan::detail {

using Vector2 = std::array<double, 2>;
using Vector3 = std::array<double, 3>;

template <std::size_t N>
std::array<double, N> operator+(std::array<double, N> a, const std::array<double, N>& b) {
  for (std::size_t k = 0; k < N; ++k) a[k] += b[k];
  return a;
}
template <std::size_t N>
std::array<double, N> operator-(std::array<double, N> a, const std::array<double, N>& b) {
  for (std::size_t k = 0; k < N; ++k) a[k] -= b[k];
  return a;
}
template <std::size_t N>
std::array<double, N> operator*(double factor, std::array<double, N> a) {
  for (double& component : a) component *= factor;
  return a;
}

inline double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double length(const Vector3& a) { return std::sqrt(dot(a, a)); }
inline Vector3 normalized(const Vector3& vector) {
  const double size = length(vector);
  return size > 0 ? Vector3{vector[0] / size, vector[1] / size, vector[2] / size} : vector;
}
inline Vector3 times(const std::array<Vector3, 3>& rows, const Vector3& vector) {
  return {dot(rows[0], vector), dot(rows[1], vector), dot(rows[2], vector)};
}
inline Vector3 moved(Vector3 point, int axis, double position) {
  point[axis] = position;
  return point;
}

inline Vector3 in_space(const Vector2& point) { return {point[0], point[1], 0}; }
inline Vector2 in_plane(const Vector3& point) { return {point[0], point[1]}; }
inline double distance(const Vector2& a, const Vector2& b) { return std::hypot(a[0] - b[0], a[1] - b[1]); }
/// Twice the area of the triangle that they span, positive if `b` is to the left of `a`.
inline double wedge(const Vector2& a, const Vector2& b) { return a[0] * b[1] - a[1] * b[0]; }
/// The angle from `a` to `b`, positive to the left.
inline double turn_between(const Vector2& a, const Vector2& b) {
  return std::atan2(wedge(a, b), a[0] * b[0] + a[1] * b[1]);
}

/// The map  x -> matrix x + shift.
struct Affine {
  std::array<Vector3, 3> matrix{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Vector3 shift{};

  static Affine scaling(const Vector3& by) { return {{{{by[0], 0, 0}, {0, by[1], 0}, {0, 0, by[2]}}}}; }
  /// Anticlockwise about an axis. Quarter turns are exact.
  static Affine rotation(int axis, double degrees);

  Vector3 operator()(const Vector3& point) const { return times(matrix, point) + shift; }
  Vector2 operator()(const Vector2& point) const { return in_plane((*this)(in_space(point))); }
  /// First `inner`, then this.
  Affine after(const Affine& inner) const;
  /// Of a map that keeps lengths.
  Affine inverse() const;
  /// Whether it takes each axis to an axis.
  bool keeps_axes() const;
  bool operator==(const Affine&) const = default;
};

}  // namespace jetspan::detail

#pragma once

#include <algorithm>
#include <cmath>

#include "core/geometry/intervals.h"
#include "core/geometry/vectors.h"

namespace jetspan::detail {

/// The axes of a space of up to three dimensions. Those that it lacks have the coordinate 0.
constexpr std::array all_axes{0, 1, 2};

/// A plane across an axis.
struct Plane {
  int axis = 0;
  double position = 0;
  auto operator<=>(const Plane&) const = default;
};

/// A `Box` of up to three dimensions that needs no memory of its own.
struct Brick {
  Vector3 lo{}, hi{};

  static Brick of(const Box& box) { return {vector_of(box.lo), vector_of(box.hi)}; }
  static Vector3 vector_of(std::span<const double> point) {
    Vector3 vector{};
    std::ranges::copy(point, vector.begin());
    return vector;
  }
  /// What `enclose` starts from.
  static Brick nothing() { return {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}}; }
  Box box(int dimension) const {
    return {{lo.begin(), lo.begin() + dimension}, {hi.begin(), hi.begin() + dimension}};
  }

  double width(int axis) const { return hi[axis] - lo[axis]; }
  bool flat(int axis) const { return lo[axis] == hi[axis]; }
  Interval range(int axis) const { return {lo[axis], hi[axis]}; }
  Vector3 center() const { return {0.5 * (lo[0] + hi[0]), 0.5 * (lo[1] + hi[1]), 0.5 * (lo[2] + hi[2])}; }
  /// Bit `axis` of `index` chooses the upper end.
  Vector3 corner(unsigned index) const {
    return {(index & 1U ? hi : lo)[0], (index & 2U ? hi : lo)[1], (index & 4U ? hi : lo)[2]};
  }
  /// One bit for each axis along which it is not flat.
  unsigned free_axes() const { return (flat(0) ? 0U : 1U) | (flat(1) ? 0U : 2U) | (flat(2) ? 0U : 4U); }
  int widest_axis() const {
    return std::ranges::max(all_axes, {}, [&](int axis) { return width(axis); });
  }
  double measure() const {
    double product = 1;
    for (const int axis : all_axes) product *= flat(axis) ? 1 : width(axis);
    return product;
  }
  /// Positions along an axis that are closer than this are one.
  double rounding(int axis) const {
    return geometric_rounding * std::max(std::abs(lo[axis]), std::abs(hi[axis]));
  }

  bool contains(const Vector3& point, double slack = 0) const { return touches({point, point}, slack); }
  bool touches(const Brick& other, double slack = 0) const {
    const auto along = [&](int axis) {
      return lo[axis] - slack <= other.hi[axis] && other.lo[axis] <= hi[axis] + slack;
    };
    return along(0) && along(1) && along(2);
  }
  /// Whether the plane passes through it, further than `margin` from its faces.
  bool is_divided_by(const Plane& plane, double margin) const {
    return lo[plane.axis] + margin < plane.position && plane.position < hi[plane.axis] - margin;
  }

  Brick section(const Plane& plane) const {
    Brick flat = *this;
    flat.lo[plane.axis] = flat.hi[plane.axis] = plane.position;
    return flat;
  }
  std::array<Brick, 2> halves(const Plane& plane) const {
    std::array both{*this, *this};
    both[0].hi[plane.axis] = both[1].lo[plane.axis] = plane.position;
    return both;
  }
  /// What it shares with a brick that it touches.
  Brick shared_with(const Brick& other) const {
    Brick shared;
    for (const int axis : all_axes) {
      shared.lo[axis] = std::max(lo[axis], other.lo[axis]);
      shared.hi[axis] = std::min(hi[axis], other.hi[axis]);
    }
    return shared;
  }

  void enclose(const Brick& other) {
    for (const int axis : all_axes) {
      lo[axis] = std::min(lo[axis], other.lo[axis]);
      hi[axis] = std::max(hi[axis], other.hi[axis]);
    }
  }
  void enclose(const Vector3& point) { enclose(Brick{point, point}); }
  /// Its point that is nearest to another.
  Vector3 nearest(Vector3 point) const {
    for (const int axis : all_axes) point[axis] = std::max(lo[axis], std::min(point[axis], hi[axis]));
    return point;
  }
  Brick widened(double margin) const {
    return {lo - Vector3{margin, margin, margin}, hi + Vector3{margin, margin, margin}};
  }
  /// The bounds of its image.
  Brick mapped(const Affine& map) const {
    Brick image = nothing();
    for (unsigned index = 0; index < 8; ++index) image.enclose(map(corner(index)));
    return image;
  }

  auto operator<=>(const Brick&) const = default;
};

/// The axis along which a vector is longest.
inline int steepest_axis(const Vector3& vector) {
  return std::ranges::max(all_axes, {}, [&](int axis) { return std::abs(vector[axis]); });
}

}  // namespace jetspan::detail

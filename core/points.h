#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace jetspan::detail {

using Index = std::ptrdiff_t;

struct Interval {
  double lo = 0, hi = 0;

  double width() const { return hi - lo; }
};

/// A closed box. It may be flat (lo == hi) along some axes, and is then a slice.
struct Box {
  std::vector<double> lo, hi;

  int dimension() const { return static_cast<int>(lo.size()); }
  double width(int axis) const { return hi[axis] - lo[axis]; }
  double center(int axis) const { return 0.5 * (lo[axis] + hi[axis]); }
  bool flat(int axis) const { return lo[axis] == hi[axis]; }
  bool contains(std::span<const double> point) const {
    for (int axis = 0; axis < dimension(); ++axis)
      if (!(lo[axis] <= point[axis] && point[axis] <= hi[axis])) return false;
    return true;
  }
  bool operator==(const Box&) const = default;
};

/// Points, one after another, each with all of the problem's coordinates.
struct Points {
  int dimension = 0;
  std::vector<double> coordinates;
  std::vector<double> normals;  ///< Outward unit normals, laid out likewise. Empty away from a boundary.
  std::vector<double> weights;  ///< One a point, in a quadrature rule. Otherwise empty.

  Index size() const { return dimension == 0 ? 0 : std::ssize(coordinates) / dimension; }
  bool empty() const { return coordinates.empty(); }
  std::span<const double> operator[](Index i) const {
    return std::span(coordinates).subspan(i * dimension, dimension);
  }
  std::span<double> operator[](Index i) { return std::span(coordinates).subspan(i * dimension, dimension); }
  void push_back(std::span<const double> point) {
    coordinates.insert(coordinates.end(), point.begin(), point.end());
  }
  void append(const Points& more) {
    push_back(more.coordinates);
    normals.insert(normals.end(), more.normals.begin(), more.normals.end());
    weights.insert(weights.end(), more.weights.begin(), more.weights.end());
  }
};

/// Appends point `i` of `from`, with its normal if it has one.
inline void append_point(Points& to, const Points& from, Index i) {
  to.push_back(from[i]);
  if (!from.weights.empty()) to.weights.push_back(from.weights[i]);
  if (from.normals.empty()) return;
  const auto normal = from.normals.begin() + i * from.dimension;
  to.normals.insert(to.normals.end(), normal, normal + from.dimension);
}

}  // namespace jetspan::detail

#pragma once

// The kinds of basic shape, and the tree of set operations over them. A shape in the plane is its outline. In
// any other dimension it is a convex body that answers questions about lines and boxes or, in three, a shell.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/geometry/arc.h"
#include "core/geometry/shell.h"

namespace jetspan::detail {

/// A flat face of a body, across an axis.
struct Wall {
  int axis = 0;
  double position = 0;
  int outward = 1;   ///< The sign of the normal.
  std::string part;  ///< Its own name, if it has one.
};

/// Where a line runs through a body.
struct Passage {
  static constexpr int wall = -1;
  Interval interval;
  int entry = wall, exit = wall;  ///< The surface at each end.
};

/// The function  y' matrix y + slope' y + level  of y = x - origin.
struct Quadric {
  Vector3 origin{};
  std::array<Vector3, 3> matrix{};
  Vector3 slope{};
  double level = 0;
};

class Body {
 public:
  virtual ~Body() = default;

  /// The closed body's part of the line through `point` along `axis`.
  virtual std::optional<Passage> passage(std::span<const double> point, int axis) const = 0;
  /// A box around the body's part of `box`, as tight as is easily found.
  virtual std::optional<Box> clip(const Box& box) const = 0;
  /// The outward unit normal at a point of one of `surfaces`.
  virtual std::vector<double> normal(int surface, std::span<const double> point) const = 0;
  /// In three dimensions: a function that is zero on one of `surfaces`.
  virtual Quadric quadric(int surface) const = 0;

  Box bounds;
  double volume = 0;
  std::vector<Wall> walls;
  std::vector<std::string> surfaces;  ///< The faces that are no walls, each with its own name if it has one.
};

class Shape {
 public:
  enum class Kind { basic, either, both, first_only };

  Kind kind = Kind::basic;
  Box bounds;  ///< Not always tight after a set operation.
  int basic_count = 1;
  ShapePtr first, second;

  std::string name;
  Outline outline;
  std::unique_ptr<const Body> body;
  std::unique_ptr<const Shell> shell;

  /// Whether a point is in the shape, given whether it is in each basic shape.
  template <class Test>
  bool holds(const Test& in_basic) const {
    switch (kind) {
      case Kind::either: return first->holds(in_basic) || second->holds(in_basic);
      case Kind::both: return first->holds(in_basic) && second->holds(in_basic);
      case Kind::first_only: return first->holds(in_basic) && !second->holds(in_basic);
      default: return in_basic(*this);
    }
  }
};

/// `outline` runs anticlockwise. An arc without parts gets the name.
ShapePtr basic_shape(std::string name, Outline outline);
ShapePtr basic_shape(std::string name, std::unique_ptr<const Body> body);
ShapePtr basic_shape(std::string name, std::unique_ptr<const Shell> shell);

/// Appends a name that selects only what has all of these names, and no more. No user can write it.
void add_own_name(PartNames& parts);

/// Appends the arcs of a smooth or cornered path between two knots. It turns at most once between two of so
/// many `samples`.
void add_monotone_arcs(const std::shared_ptr<const CurveFunction>& path, const Knot& from, const Knot& to,
                       int samples, Outline& outline);

/// Each basic shape of the tree, once, from left to right.
std::vector<const Shape*> basic_shapes(const Shape& shape);

/// Throws InputError unless every value is finite. `what` names them in the message.
void require_finite(std::span<const double> values, const std::string& what);
/// The same for numbers from a file, whose products must be finite too.
void require_coordinates(std::span<const double> values, const char* what);
/// Throws InputError unless the radius is positive and large enough to show beside the centre's coordinates.
void require_radius(double radius, std::span<const double> center);

/// Whether the closed path through these corners runs anticlockwise. Throws InputError if it crosses itself
/// or encloses nothing; `what` names it in the message.
bool runs_anticlockwise(const std::vector<Vector2>& corners, const std::string& what);

}  // namespace jetspan::detail
